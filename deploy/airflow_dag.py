"""Two example DAGs for Airflow 3: a nightly audit, and a gate between training and promotion.

Copy this file into Airflow's DAG folder. Set the Variable `churn_folder` to where the files lie,
and SENSIFLOW_DB on the workers to a history that they all reach.
"""

import shutil
from datetime import UTC, datetime, timedelta

from airflow.sdk import DAG, CronDataIntervalTimetable, task

from sensiflow.airflow import AuditOperator, GateOperator

FOLDER = "{{ var.value.churn_folder }}"
IN_SERVICE = f"{FOLDER}/model.joblib"
CANDIDATE = f"{FOLDER}/candidates/{{{{ params.version }}}}.joblib"
RETRIES = {"retries": 2, "retry_delay": timedelta(minutes=5)}

with DAG(
    "churn_audit",
    # A plain cron line gives no data interval in Airflow 3.
    schedule=CronDataIntervalTimetable("@daily", timezone="UTC"),
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    default_args=RETRIES,
):
    AuditOperator(
        task_id="audit",
        name="churn",
        model=IN_SERVICE,
        data=f"{FOLDER}/scored.csv",
        time="scored_at",
        target="left",
        # alert="env:CHURN_ALERT_URL",
    )


@task
def promote(candidate: str, in_service: str) -> None:
    shutil.copyfile(candidate, in_service)


with DAG("churn_retrain", params={"version": "2"}, default_args=RETRIES):
    gate = GateOperator(
        task_id="gate",
        name="churn",
        model=CANDIDATE,
        data=f"{FOLDER}/holdout.csv",
        version="{{ params.version }}",
        target="left",
    )
    gate >> promote(CANDIDATE, IN_SERVICE)
