# For a work pool, in place of `sensiflow serve`:  prefect deploy --all
# The worker needs Sensiflow installed, and SENSIFLOW_CONFIG set to the absolute path of sensiflow.toml.
name: sensiflow
pull: []  # the flow comes from the installed package

deployments:
  - name: churn  # the monitor's name in sensiflow.toml
    entrypoint: sensiflow.flows.scheduled.monitor
    work_pool:
      name: sensiflow
    schedules:
      # As in sensiflow.toml, by which the history knows that a run is overdue.
      - slug: audit
        cron: "0 6 * * *"
        timezone: Europe/Paris
    triggers:
      - name: churn was retrained
        expect: [sensiflow.retrained]
        match:
          prefect.resource.id: sensiflow.monitor.churn
        parameters:
          model:
            __prefect_kind: jinja
            template: "{{ event.payload.get('model') | default('', true) | string }}"
          version:
            __prefect_kind: jinja
            template: "{{ event.payload.get('version') | default('', true) | string }}"
          key:
            __prefect_kind: jinja
            template: "{{ event.payload.get('key') | default('', true) | string }}"
          content:
            __prefect_kind: jinja
            template: "{{ event.payload.get('content') | default('', true) | string }}"
