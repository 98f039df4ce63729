SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.sf_actions (
    id integer NOT NULL,
    monitor_id integer NOT NULL,
    done_at timestamp with time zone NOT NULL,
    who text NOT NULL,
    kind text NOT NULL,
    text text NOT NULL,
    note text,
    run_id integer,
    after_run_id integer NOT NULL,
    details text NOT NULL
);
CREATE TABLE public.sf_monitors (
    id integer NOT NULL,
    name text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    baseline_run_id integer,
    rolling_runs integer,
    declared_baseline text,
    schedule text,
    zone text,
    scheduled_since timestamp with time zone,
    confirmed_at timestamp with time zone,
    policy text,
    declared_policy text,
    acknowledged text,
    former_names text,
    retired_at timestamp with time zone
);
CREATE VIEW public.sensiflow_actions AS
 SELECT m.name AS monitor,
    a.done_at,
    a.who,
    a.kind,
    a.text,
    a.note,
    a.run_id
   FROM (public.sf_actions a
     JOIN public.sf_monitors m ON ((m.id = a.monitor_id)));
CREATE TABLE public.sf_alerts (
    id integer NOT NULL,
    monitor_id integer NOT NULL,
    run_id integer NOT NULL,
    topic text NOT NULL,
    kind text NOT NULL,
    title text NOT NULL,
    body text NOT NULL,
    features text NOT NULL,
    raised_at timestamp with time zone NOT NULL,
    handed_at timestamp with time zone,
    settled_at timestamp with time zone
);
CREATE TABLE public.sf_deliveries (
    alert_id integer NOT NULL,
    destination text NOT NULL,
    attempts integer NOT NULL,
    claimed_until timestamp with time zone,
    delivered_at timestamp with time zone
);
CREATE VIEW public.sensiflow_alerts AS
 SELECT m.name AS monitor,
    a.run_id,
    a.raised_at,
    a.topic,
    a.kind,
    a.title,
    a.body,
    ( SELECT min(d.delivered_at) AS min
           FROM public.sf_deliveries d
          WHERE (d.alert_id = a.id)) AS delivered_at
   FROM (public.sf_alerts a
     JOIN public.sf_monitors m ON ((m.id = a.monitor_id)));
CREATE TABLE public.sf_episodes (
    first_run_id integer NOT NULL,
    last_run_id integer NOT NULL,
    monitor_id integer NOT NULL,
    started timestamp with time zone NOT NULL,
    ended timestamp with time zone,
    runs integer NOT NULL,
    features text NOT NULL
);
CREATE VIEW public.sensiflow_episodes AS
 SELECT m.name AS monitor,
    e.started,
    e.ended,
    e.runs,
    e.first_run_id,
    e.last_run_id,
    e.features
   FROM (public.sf_episodes e
     JOIN public.sf_monitors m ON ((m.id = e.monitor_id)));
CREATE TABLE public.sf_features (
    run_id integer NOT NULL,
    fold text NOT NULL,
    feature text NOT NULL,
    share double precision,
    share_low double precision,
    share_high double precision,
    sensitivity double precision,
    sensitivity_low double precision,
    sensitivity_high double precision,
    rank integer,
    stage integer,
    share_se double precision,
    sensitivity_se double precision,
    importance double precision,
    importance_std double precision,
    importance_low double precision,
    importance_high double precision,
    ratio double precision,
    ratio_std double precision,
    importance_se double precision
);
CREATE TABLE public.sf_runs (
    id integer NOT NULL,
    monitor_id integer NOT NULL,
    key text,
    kind text NOT NULL,
    status text NOT NULL,
    "time" timestamp with time zone NOT NULL,
    turn timestamp with time zone NOT NULL,
    recorded_at timestamp with time zone NOT NULL,
    window_start timestamp with time zone,
    window_end timestamp with time zone,
    version text,
    model_source text,
    model_fingerprint text,
    data_source text,
    data_fingerprint text,
    metric text,
    perturbation text,
    route text,
    rows bigint,
    labelled_rows bigint,
    score double precision,
    total_sensitivity double precision,
    verdict text,
    message text,
    drifted_features text,
    ndcg double precision,
    baseline_run_id integer,
    replaced_by integer,
    ends_episode boolean NOT NULL,
    policy text,
    muted_features text,
    accepted_features text,
    ends_as text
);
CREATE VIEW public.sensiflow_features AS
 SELECT m.name AS monitor,
    r.id AS run_id,
    r."time",
    r.version,
    r.verdict,
    f.feature,
    f.share,
    f.share_low,
    f.share_high,
    f.sensitivity,
    f.sensitivity_low,
    f.sensitivity_high,
    f.rank,
    f.stage,
    f.importance,
    f.importance_low,
    f.importance_high,
    f.ratio
   FROM ((public.sf_runs r
     JOIN public.sf_monitors m ON ((m.id = r.monitor_id)))
     JOIN public.sf_features f ON ((f.run_id = r.id)))
  WHERE ((r.replaced_by IS NULL) AND (r.status = 'measured'::text) AND (f.fold = 'test'::text));
CREATE VIEW public.sensiflow_runs AS
 SELECT m.name AS monitor,
    r.id AS run_id,
    r."time",
    r.recorded_at,
    r.window_start,
    r.window_end,
    r.kind,
    r.status,
    r.verdict,
    r.message,
    r.ndcg,
    r.baseline_run_id,
    r.version,
    r.model_fingerprint,
    r.metric,
    r.perturbation,
    r.rows,
    r.labelled_rows,
    r.score,
    r.total_sensitivity
   FROM (public.sf_runs r
     JOIN public.sf_monitors m ON ((m.id = r.monitor_id)))
  WHERE ((r.replaced_by IS NULL) AND (r.status <> ALL (ARRAY['withdrawn'::text, 'thinned'::text])));
CREATE SEQUENCE public.sf_actions_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sf_actions_id_seq OWNED BY public.sf_actions.id;
CREATE SEQUENCE public.sf_alerts_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sf_alerts_id_seq OWNED BY public.sf_alerts.id;
CREATE TABLE public.sf_details (
    run_id integer NOT NULL,
    document text NOT NULL
);
CREATE SEQUENCE public.sf_monitors_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sf_monitors_id_seq OWNED BY public.sf_monitors.id;
CREATE TABLE public.sf_revision (
    version_num character varying(32) NOT NULL
);
CREATE SEQUENCE public.sf_runs_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sf_runs_id_seq OWNED BY public.sf_runs.id;
CREATE TABLE public.sf_verdicts (
    run_id integer NOT NULL,
    document text NOT NULL
);
ALTER TABLE ONLY public.sf_actions ALTER COLUMN id SET DEFAULT nextval('public.sf_actions_id_seq'::regclass);
ALTER TABLE ONLY public.sf_alerts ALTER COLUMN id SET DEFAULT nextval('public.sf_alerts_id_seq'::regclass);
ALTER TABLE ONLY public.sf_monitors ALTER COLUMN id SET DEFAULT nextval('public.sf_monitors_id_seq'::regclass);
ALTER TABLE ONLY public.sf_runs ALTER COLUMN id SET DEFAULT nextval('public.sf_runs_id_seq'::regclass);
INSERT INTO public.sf_actions VALUES (1, 3, '2027-01-04 22:50:21.873942+05:45', 'on-call', 'withdraw', 'Withdrew run 7.', 'As agreed.', 7, 8, '{"was":{"status":"measured","verdict":"drifted"}}');
INSERT INTO public.sf_actions VALUES (2, 3, '2027-01-04 22:50:21.954195+05:45', 'on-call', 'policy', 'Muted ''age''; set the windows in a row to 2.', 'As agreed.', NULL, 8, '{"policy":{"mute":["age"],"strictness":"normal","in_a_row":2}}');
INSERT INTO public.sf_actions VALUES (3, 3, '2027-01-04 22:50:21.988794+05:45', 'on-call', 'acknowledge', 'Acknowledged the drift in ''income''.', 'As agreed.', 8, 8, '{"feature":"income","until":null}');
INSERT INTO public.sf_actions VALUES (4, 3, '2027-01-04 22:50:22.013142+05:45', 'on-call', 'rename', 'Renamed ''old name'' to ''kept up''.', 'As agreed.', NULL, 8, '{}');
INSERT INTO public.sf_alerts VALUES (1, 1, 2, 'drift', 'started', 'churn: ''income'' now holds one value', '''income'' now holds one value. Its share fell from 40 to 0. It affects 100% of the rows.
Check whether the source of ''income'' has stopped, or gives a default. If the change is meant, make it the new normal: sensiflow baseline churn 2
Monitor churn, run 2, rows from 2026-01-02 00:00 to 2026-01-03 00:00 UTC.', '["income"]', '2027-01-04 22:50:21.569308+05:45', NULL, NULL);
INSERT INTO public.sf_alerts VALUES (2, 1, 3, 'feed', 'started', 'churn: no rows arrive', 'No rows lie between 2026-01-03T00:00:00+00:00 and 2026-01-04T00:00:00+00:00.
Monitor churn, run 3, rows from 2026-01-03 00:00 to 2026-01-04 00:00 UTC.', '[]', '2027-01-04 22:50:21.597106+05:45', NULL, NULL);
INSERT INTO public.sf_alerts VALUES (3, 1, 4, 'failure', 'started', 'churn: the audit failed', 'The warehouse is down.
Monitor churn, run 4, rows from 2026-01-04 00:00 to 2026-01-05 00:00 UTC.', '[]', '2027-01-04 22:50:21.621845+05:45', NULL, NULL);
INSERT INTO public.sf_alerts VALUES (4, 3, 7, 'drift', 'started', 'old name: ''tenure'' now holds one value', '''tenure'' now holds one value. Its share fell from 20 to 0. It affects 100% of the rows.
Check whether the source of ''tenure'' has stopped, or gives a default. If the change is meant, make it the new normal: sensiflow baseline ''old name'' 7
Monitor old name, run 7, rows from 2026-01-02 00:00 to 2026-01-03 00:00 UTC.', '["tenure"]', '2027-01-04 22:50:21.782097+05:45', NULL, NULL);
INSERT INTO public.sf_alerts VALUES (5, 3, 8, 'feature', 'ended', 'old name: the drift in ''tenure'' has ended', 'The drift in ''income'' and ''age'' goes on.
Monitor old name, run 8, rows from 2026-01-03 00:00 to 2026-01-04 00:00 UTC.', '["tenure"]', '2027-01-04 22:50:21.858598+05:45', NULL, NULL);
INSERT INTO public.sf_alerts VALUES (6, 3, 8, 'drift', 'spread', 'old name: ''income'' now holds one value, and ''age'' drifted too', '''income'' now holds one value. Its share fell from 40 to 0. It affects 100% of the rows.
''age'' now holds one value. Its share fell from 25 to 0. It affects 100% of the rows.
Check whether the source of ''income'' has stopped, or gives a default. If the change is meant, make it the new normal: sensiflow baseline ''old name'' 8
Monitor old name, run 8, rows from 2026-01-03 00:00 to 2026-01-04 00:00 UTC.', '["income","age"]', '2027-01-04 22:50:21.859105+05:45', NULL, NULL);
INSERT INTO public.sf_alerts VALUES (7, 3, 8, 'feature', 'ended', 'old name: the drift in ''age'' was muted', 'Muted ''age''; set the windows in a row to 2, by on-call on 2027-01-04 17:05 UTC: As agreed.
The drift in ''income'' goes on.
Monitor old name, run 8, rows from 2026-01-03 00:00 to 2026-01-04 00:00 UTC.', '["age"]', '2027-01-04 22:50:21.971966+05:45', NULL, NULL);
INSERT INTO public.sf_details VALUES (1, '{"scores":{"rows":2000,"table_rows":2000,"labelled_rows":0,"total_sensitivity":0.1,"total_sensitivity_se":0.002,"score":null,"loss":null,"loss_se":null,"constant_loss":null},"train_scores":null,"findings":[],"notes":[],"curves":{},"groups":{},"summaries":{"income":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"age":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"tenure":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"region":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"plan":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}}},"task":"classification","plan":{"route":"black box","reason":"The model has no fast route.","workers":1,"batch_rows":10000,"predicted_rows":50000},"timings":{"refine":0.5},"model_fingerprint":"model-1","data_fingerprint":"data-1","identity":"(''model-1'', ''data-1'', False, {})","profile":null,"lacks_metric":false,"metric_alias":null,"settings":{"perturbation":"permute","fill":null,"output":null,"metric":"brier","pos_label":null,"repeats":5,"seed":0,"rows":5000,"top":20,"screen_rows":200,"features":null,"groups":null,"memory":null,"workers":null,"curves":true,"fast":true},"folds":{"test":{"features":["income","age","tenure","region","plan"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64"}}},"importances":null,"further_metrics":{}}');
INSERT INTO public.sf_details VALUES (2, '{"scores":{"rows":2000,"table_rows":2000,"labelled_rows":0,"total_sensitivity":0.06,"total_sensitivity_se":0.0012,"score":null,"loss":null,"loss_se":null,"constant_loss":null},"train_scores":null,"findings":[],"notes":[],"curves":{},"groups":{},"summaries":{"income":{"kind":"number","missing":0.0,"distinct":1,"commonest":1.0,"mean":3.0,"std":0.0,"quantiles":[3.0,3.0,3.0,3.0,3.0],"categories":{}},"age":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"tenure":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"region":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"plan":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}}},"task":"classification","plan":{"route":"black box","reason":"The model has no fast route.","workers":1,"batch_rows":10000,"predicted_rows":50000},"timings":{"refine":0.5},"model_fingerprint":"model-1","data_fingerprint":"data-1","identity":"(''model-1'', ''data-1'', False, {})","profile":null,"lacks_metric":false,"metric_alias":null,"settings":{"perturbation":"permute","fill":null,"output":null,"metric":"brier","pos_label":null,"repeats":5,"seed":0,"rows":5000,"top":20,"screen_rows":200,"features":null,"groups":null,"memory":null,"workers":null,"curves":true,"fast":true},"folds":{"test":{"features":["age","tenure","region","plan","income"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64"}}},"importances":null,"further_metrics":{}}');
INSERT INTO public.sf_details VALUES (5, '{"scores":{"rows":2000,"table_rows":2000,"labelled_rows":2000,"total_sensitivity":0.1,"total_sensitivity_se":0.002,"score":-0.1,"loss":0.1,"loss_se":0.005,"constant_loss":0.25},"train_scores":{"rows":10,"table_rows":20,"labelled_rows":10,"total_sensitivity":null,"total_sensitivity_se":null,"score":null,"loss":null,"loss_se":null,"constant_loss":null},"findings":[{"kind":"leakage","features":["income","age"],"message":"These carry nearly all of the score."}],"notes":["A ratio over a zero loss is missing."],"curves":{"age":{"feature":"age","kind":"number","grid":[1.0,2.5],"density":[0.5,0.5],"lines":[{"output":"yes","mean":[0.1,0.2],"low":[0.0,0.1],"high":[0.3,0.4],"shape":"rises","if_missing":null}],"missing":0.0,"along":null,"response":null,"target":null},"region":{"feature":"region","kind":"category","grid":["1","north"],"density":[0.25,0.75],"lines":[{"output":"yes","mean":[0.1,0.2],"low":[0.0,0.1],"high":[0.3,0.4],"shape":"rises","if_missing":null}],"missing":0.0,"along":null,"response":null,"target":null}},"groups":{"plan":["tier","7"]},"summaries":{"income":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"age":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"tenure":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"region":{"kind":"category","missing":0.1,"distinct":3,"commonest":0.6,"mean":null,"std":null,"quantiles":[],"categories":{"north":0.6}},"plan":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}}},"task":"classification","plan":{"route":"black box","reason":"The model has no fast route.","workers":1,"batch_rows":10000,"predicted_rows":50000},"timings":{"refine":0.5},"model_fingerprint":"model-1","data_fingerprint":"data-1","identity":"(''model-1'', ''data-1'', True, {''perturbation'': ''missing'', ''fill'': {''age'': 0, ''3'': ''none''}, ''groups'': {''plan'': [''tier'', 7]}})","profile":null,"lacks_metric":false,"metric_alias":null,"settings":{"perturbation":"missing","fill":{"age":0,"3":"none"},"output":null,"metric":"brier","pos_label":null,"repeats":5,"seed":0,"rows":5000,"top":20,"screen_rows":200,"features":null,"groups":{"plan":["tier",7]},"memory":null,"workers":null,"curves":true,"fast":true},"folds":{"test":{"features":["income","age","tenure","region","plan"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64","importance":"float64","importance_std":"float64","importance_low":"float64","importance_high":"float64","ratio":"float64","ratio_std":"float64","importance_se":"float64"}},"train":{"features":["age","income"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64","importance":"float64","importance_std":"float64","importance_low":"float64","importance_high":"float64","ratio":"float64","ratio_std":"float64","importance_se":"float64"}}},"importances":null,"further_metrics":{}}');
INSERT INTO public.sf_details VALUES (6, '{"scores":{"rows":2000,"table_rows":2000,"labelled_rows":0,"total_sensitivity":0.1,"total_sensitivity_se":0.002,"score":null,"loss":null,"loss_se":null,"constant_loss":null},"train_scores":null,"findings":[],"notes":[],"curves":{},"groups":{},"summaries":{"income":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"age":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"tenure":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"region":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"plan":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}}},"task":"classification","plan":{"route":"black box","reason":"The model has no fast route.","workers":1,"batch_rows":10000,"predicted_rows":50000},"timings":{"refine":0.5},"model_fingerprint":"model-1","data_fingerprint":"data-1","identity":"(''model-1'', ''data-1'', False, {})","profile":null,"lacks_metric":false,"metric_alias":null,"settings":{"perturbation":"permute","fill":null,"output":null,"metric":"brier","pos_label":null,"repeats":5,"seed":0,"rows":5000,"top":20,"screen_rows":200,"features":null,"groups":null,"memory":null,"workers":null,"curves":true,"fast":true},"folds":{"test":{"features":["income","age","tenure","region","plan"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64"}}},"importances":null,"further_metrics":{}}');
INSERT INTO public.sf_details VALUES (7, '{"scores":{"rows":2000,"table_rows":2000,"labelled_rows":0,"total_sensitivity":0.08,"total_sensitivity_se":0.0016,"score":null,"loss":null,"loss_se":null,"constant_loss":null},"train_scores":null,"findings":[],"notes":[],"curves":{},"groups":{},"summaries":{"income":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"age":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"tenure":{"kind":"number","missing":0.0,"distinct":1,"commonest":1.0,"mean":3.0,"std":0.0,"quantiles":[3.0,3.0,3.0,3.0,3.0],"categories":{}},"region":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"plan":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}}},"task":"classification","plan":{"route":"black box","reason":"The model has no fast route.","workers":1,"batch_rows":10000,"predicted_rows":50000},"timings":{"refine":0.5},"model_fingerprint":"model-1","data_fingerprint":"data-1","identity":"(''model-1'', ''data-1'', False, {})","profile":null,"lacks_metric":false,"metric_alias":null,"settings":{"perturbation":"permute","fill":null,"output":null,"metric":"brier","pos_label":null,"repeats":5,"seed":0,"rows":5000,"top":20,"screen_rows":200,"features":null,"groups":null,"memory":null,"workers":null,"curves":true,"fast":true},"folds":{"test":{"features":["income","age","region","plan","tenure"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64"}}},"importances":null,"further_metrics":{}}');
INSERT INTO public.sf_details VALUES (8, '{"scores":{"rows":2000,"table_rows":2000,"labelled_rows":0,"total_sensitivity":0.034999999999999996,"total_sensitivity_se":0.0006999999999999999,"score":null,"loss":null,"loss_se":null,"constant_loss":null},"train_scores":null,"findings":[],"notes":[],"curves":{},"groups":{},"summaries":{"income":{"kind":"number","missing":0.0,"distinct":1,"commonest":1.0,"mean":3.0,"std":0.0,"quantiles":[3.0,3.0,3.0,3.0,3.0],"categories":{}},"age":{"kind":"number","missing":0.0,"distinct":1,"commonest":1.0,"mean":3.0,"std":0.0,"quantiles":[3.0,3.0,3.0,3.0,3.0],"categories":{}},"tenure":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"region":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"plan":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}}},"task":"classification","plan":{"route":"black box","reason":"The model has no fast route.","workers":1,"batch_rows":10000,"predicted_rows":50000},"timings":{"refine":0.5},"model_fingerprint":"model-1","data_fingerprint":"data-1","identity":"(''model-1'', ''data-1'', False, {})","profile":null,"lacks_metric":false,"metric_alias":null,"settings":{"perturbation":"permute","fill":null,"output":null,"metric":"brier","pos_label":null,"repeats":5,"seed":0,"rows":5000,"top":20,"screen_rows":200,"features":null,"groups":null,"memory":null,"workers":null,"curves":true,"fast":true},"folds":{"test":{"features":["tenure","region","plan","income","age"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64"}}},"importances":null,"further_metrics":{}}');
INSERT INTO public.sf_episodes VALUES (2, 2, 1, '2026-01-02 05:45:00+05:45', NULL, 1, '["income"]');
INSERT INTO public.sf_episodes VALUES (8, 8, 3, '2026-01-03 05:45:00+05:45', NULL, 1, '["income","age"]');
INSERT INTO public.sf_features VALUES (1, 'test', 'income', 40, 38.4, 41.6, 0.04, 0.0384, 0.041600000000000005, 1, 2, 0.8, 0.0008, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (1, 'test', 'age', 25, 24, 26, 0.025, 0.024, 0.026000000000000002, 2, 2, 0.5, 0.0005, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (1, 'test', 'tenure', 20, 19.2, 20.8, 0.02, 0.0192, 0.020800000000000003, 3, 2, 0.4, 0.0004, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (1, 'test', 'region', 10, 9.6, 10.4, 0.01, 0.0096, 0.010400000000000001, 4, 2, 0.2, 0.0002, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (1, 'test', 'plan', 5, 4.8, 5.2, 0.005, 0.0048, 0.005200000000000001, 5, 2, 0.1, 0.0001, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (2, 'test', 'age', 41.66666666666667, 40, 43.33333333333334, 0.025, 0.024, 0.026000000000000002, 1, 2, 0.8333333333333335, 0.0005, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (2, 'test', 'tenure', 33.333333333333336, 32, 34.66666666666667, 0.02, 0.0192, 0.020800000000000003, 2, 2, 0.6666666666666667, 0.0004, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (2, 'test', 'region', 16.666666666666668, 16, 17.333333333333336, 0.01, 0.0096, 0.010400000000000001, 3, 2, 0.33333333333333337, 0.0002, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (2, 'test', 'plan', 8.333333333333334, 8, 8.666666666666668, 0.005, 0.0048, 0.005200000000000001, 4, 2, 0.16666666666666669, 0.0001, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (2, 'test', 'income', 0, 0, 0, 0, 0, 0, 5, 2, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (5, 'test', 'income', 40, 38.4, 41.6, 0.04, 0.0384, 0.041600000000000005, 1, 2, 0.8, 0.0008, 0.02, 0.00040404040404040404, 0.0192, 0.020800000000000003, 1.2, 0.0044444444444444444, 0.0004);
INSERT INTO public.sf_features VALUES (5, 'test', 'age', 25, 24, 26, 0.025, 0.024, 0.026000000000000002, 2, 2, 0.5, 0.0005, 0.0125, 0.0002525252525252525, 0.012, 0.013000000000000001, 1.125, 0.002777777777777778, 0.00025);
INSERT INTO public.sf_features VALUES (5, 'test', 'tenure', 20, 19.2, 20.8, 0.02, 0.0192, 0.020800000000000003, 3, 2, 0.4, 0.0004, 0.01, 0.00020202020202020202, 0.0096, 0.010400000000000001, 1.1, 0.0022222222222222222, 0.0002);
INSERT INTO public.sf_features VALUES (5, 'test', 'region', 10, 9.6, 10.4, 0.01, 0.0096, 0.010400000000000001, 4, 2, 0.2, 0.0002, 0.005, 0.00010101010101010101, 0.0048, 0.005200000000000001, 1.05, 0.0011111111111111111, 0.0001);
INSERT INTO public.sf_features VALUES (5, 'test', 'plan', 5, 4.8, 5.2, 0.005, 0.0048, 0.005200000000000001, 5, 1, 0.1, 0.0001, 0.0025, 5.0505050505050505e-05, 0.0024, 0.0026000000000000003, NULL, 0.0005555555555555556, 5e-05);
INSERT INTO public.sf_features VALUES (5, 'train', 'age', 75, 72, 78, 0.003, 0.0028799999999999997, 0.0031200000000000004, 1, 2, 1.5, 6e-05, 0.0015, 3.0303030303030302e-05, 0.0014399999999999999, 0.0015600000000000002, 1.015, 0.0003333333333333333, 3e-05);
INSERT INTO public.sf_features VALUES (5, 'train', 'income', 25, 24, 26, 0.001, 0.00096, 0.0010400000000000001, 2, 2, 0.5, 2e-05, 0.0005, 1.0101010101010101e-05, 0.00048, 0.0005200000000000001, 1.005, 0.00011111111111111112, 1e-05);
INSERT INTO public.sf_features VALUES (6, 'test', 'income', 40, 38.4, 41.6, 0.04, 0.0384, 0.041600000000000005, 1, 2, 0.8, 0.0008, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (6, 'test', 'age', 25, 24, 26, 0.025, 0.024, 0.026000000000000002, 2, 2, 0.5, 0.0005, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (6, 'test', 'tenure', 20, 19.2, 20.8, 0.02, 0.0192, 0.020800000000000003, 3, 2, 0.4, 0.0004, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (6, 'test', 'region', 10, 9.6, 10.4, 0.01, 0.0096, 0.010400000000000001, 4, 2, 0.2, 0.0002, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (6, 'test', 'plan', 5, 4.8, 5.2, 0.005, 0.0048, 0.005200000000000001, 5, 2, 0.1, 0.0001, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (7, 'test', 'income', 50, 48, 52, 0.04, 0.0384, 0.041600000000000005, 1, 2, 1, 0.0008, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (7, 'test', 'age', 31.25, 30, 32.5, 0.025, 0.024, 0.026000000000000002, 2, 2, 0.625, 0.0005, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (7, 'test', 'region', 12.5, 12, 13, 0.01, 0.0096, 0.010400000000000001, 3, 2, 0.25, 0.0002, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (7, 'test', 'plan', 6.25, 6, 6.5, 0.005, 0.0048, 0.005200000000000001, 4, 2, 0.125, 0.0001, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (7, 'test', 'tenure', 0, 0, 0, 0, 0, 0, 5, 2, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (8, 'test', 'tenure', 57.142857142857146, 54.85714285714286, 59.42857142857143, 0.02, 0.0192, 0.020800000000000003, 1, 2, 1.142857142857143, 0.0004, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (8, 'test', 'region', 28.571428571428573, 27.42857142857143, 29.714285714285715, 0.01, 0.0096, 0.010400000000000001, 2, 2, 0.5714285714285715, 0.0002, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (8, 'test', 'plan', 14.285714285714286, 13.714285714285715, 14.857142857142858, 0.005, 0.0048, 0.005200000000000001, 3, 2, 0.28571428571428575, 0.0001, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (8, 'test', 'income', 0, 0, 0, 0, 0, 0, 4, 2, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_features VALUES (8, 'test', 'age', 0, 0, 0, 0, 0, 0, 5, 2, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_monitors VALUES (1, 'churn', '2027-01-04 22:50:21.390065+05:45', 1, NULL, NULL, '0 6 * * *', 'Europe/Paris', '2027-01-04 22:50:21.393262+05:45', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_monitors VALUES (2, 'everything', '2027-01-04 22:50:21.641222+05:45', 5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_monitors VALUES (3, 'kept up', '2027-01-04 22:50:21.675996+05:45', 6, NULL, NULL, NULL, NULL, NULL, NULL, '{"mute":["age"],"strictness":"normal","in_a_row":2}', NULL, '[{"kind":"drift","feature":"income","who":"on-call","at":"2027-01-04T17:05:21.988794Z","note":"As agreed.","until":null}]', '["old name"]', NULL);
INSERT INTO public.sf_revision VALUES ('0002');
INSERT INTO public.sf_runs VALUES (1, 1, 'first', 'audit', 'measured', '2026-01-01 05:45:00+05:45', '2026-01-01 05:45:00+05:45', '2027-01-04 22:50:21.44623+05:45', '2026-01-01 05:45:00+05:45', '2026-01-02 05:45:00+05:45', '1', '/models/churn.joblib', 'model-1', NULL, 'data-1', 'brier', 'permute', 'black box', 2000, 0, NULL, 0.1, 'baseline', 'This run became the baseline that later runs are compared with.', '[]', NULL, NULL, NULL, false, '{"policy":{"mute":[],"strictness":"normal","in_a_row":1},"rolling_runs":null,"alert":true,"shifts":false,"digest":false}', NULL, NULL, NULL);
INSERT INTO public.sf_runs VALUES (2, 1, NULL, 'audit', 'measured', '2026-01-02 05:45:00+05:45', '2026-01-02 05:45:00+05:45', '2027-01-04 22:50:21.545678+05:45', '2026-01-02 05:45:00+05:45', '2026-01-03 05:45:00+05:45', NULL, NULL, 'model-1', NULL, 'data-1', 'brier', 'permute', 'black box', 2000, 0, NULL, 0.06, 'drifted', '''income'' now holds one value. Its share fell from 40 to 0. It affects 100% of the rows.', '["income"]', 0.8365854053617027, 1, NULL, false, '{"policy":{"mute":[],"strictness":"normal","in_a_row":1},"rolling_runs":null,"alert":true,"shifts":false,"digest":false}', NULL, NULL, NULL);
INSERT INTO public.sf_runs VALUES (3, 1, NULL, 'audit', 'empty', '2026-01-03 05:45:00+05:45', '2026-01-03 05:45:00+05:45', '2027-01-04 22:50:21.587927+05:45', '2026-01-03 05:45:00+05:45', '2026-01-04 05:45:00+05:45', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'No rows lie between 2026-01-03T00:00:00+00:00 and 2026-01-04T00:00:00+00:00.', NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_runs VALUES (4, 1, NULL, 'audit', 'failed', '2026-01-04 05:45:00+05:45', '2026-01-04 05:45:00+05:45', '2027-01-04 22:50:21.613766+05:45', '2026-01-04 05:45:00+05:45', '2026-01-05 05:45:00+05:45', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'The warehouse is down.', NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_runs VALUES (5, 2, NULL, 'audit', 'measured', '2027-01-04 22:50:21.643214+05:45', '2027-01-04 22:50:21.643214+05:45', '2027-01-04 22:50:21.643214+05:45', NULL, NULL, NULL, NULL, 'model-1', NULL, 'data-1', 'brier', 'missing', 'black box', 2000, 2000, -0.1, 0.1, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL);
INSERT INTO public.sf_runs VALUES (6, 3, NULL, 'audit', 'measured', '2026-01-01 05:45:00+05:45', '2026-01-01 05:45:00+05:45', '2027-01-04 22:50:21.683405+05:45', '2026-01-01 05:45:00+05:45', '2026-01-02 05:45:00+05:45', NULL, NULL, 'model-1', NULL, 'data-1', 'brier', 'permute', 'black box', 2000, 0, NULL, 0.1, 'baseline', 'This run became the baseline that later runs are compared with.', '[]', NULL, NULL, NULL, false, '{"policy":{"mute":[],"strictness":"normal","in_a_row":1},"rolling_runs":null,"alert":true,"shifts":false,"digest":false}', NULL, NULL, NULL);
INSERT INTO public.sf_runs VALUES (7, 3, NULL, 'audit', 'withdrawn', '2026-01-02 05:45:00+05:45', '2026-01-02 05:45:00+05:45', '2027-01-04 22:50:21.761124+05:45', '2026-01-02 05:45:00+05:45', '2026-01-03 05:45:00+05:45', NULL, NULL, 'model-1', NULL, 'data-1', 'brier', 'permute', 'black box', 2000, 0, NULL, 0.08, NULL, 'Withdrawn by on-call on 2027-01-04 17:05 UTC: As agreed.', '["tenure"]', 0.9812455140206279, 6, NULL, false, '{"policy":{"mute":[],"strictness":"normal","in_a_row":1},"rolling_runs":null,"alert":true,"shifts":false,"digest":false}', NULL, NULL, NULL);
INSERT INTO public.sf_runs VALUES (8, 3, NULL, 'audit', 'measured', '2026-01-03 05:45:00+05:45', '2026-01-03 05:45:00+05:45', '2027-01-04 22:50:21.83657+05:45', '2026-01-03 05:45:00+05:45', '2026-01-04 05:45:00+05:45', NULL, NULL, 'model-1', NULL, 'data-1', 'brier', 'permute', 'black box', 2000, 0, NULL, 0.034999999999999996, 'drifted', '''income'' now holds one value. Its share fell from 40 to 0. It affects 100% of the rows.
''age'' now holds one value. Its share fell from 25 to 0. It affects 100% of the rows.', '["income","age"]', 0.7735644250219552, 6, NULL, false, '{"policy":{"mute":[],"strictness":"normal","in_a_row":1},"rolling_runs":null,"alert":true,"shifts":false,"digest":false}', '["age"]', NULL, NULL);
INSERT INTO public.sf_verdicts VALUES (1, '{"reasons":[],"notes":[],"table":null,"stuck":[],"pooled":[],"shifted":[],"season":null,"former_baseline":null,"faults":[],"degradation":null,"decay":null,"comparison":null,"promoted":true,"muted_faults":[]}');
INSERT INTO public.sf_verdicts VALUES (2, '{"reasons":["''income'' now holds one value. Its share fell from 40 to 0. It affects 100% of the rows."],"notes":["Moved along with the features named: ''age'', ''tenure'', ''region'' and ''plan''."],"table":{"features":["income","age","tenure","region","plan"],"columns":{"before":[40.0,25.0,20.0,10.0,5.0],"after":[0.0,41.66666666666667,33.333333333333336,16.666666666666668,8.333333333333334],"change":[-40.0,16.66666666666667,13.333333333333336,6.666666666666668,3.333333333333334],"drifted":[true,true,true,true,true],"cause":[true,false,false,false,false],"shifted":[false,false,false,false,false]}},"stuck":[],"pooled":[],"shifted":[],"season":null,"former_baseline":null,"faults":[{"segment":null,"value":null,"factor":null,"bounds":null,"partner":null,"distance":0.0,"feature":"income","kind":"stuck","sentence":"''income'' now holds one value.","rows":1.0,"column":"income","news":true,"impact":null}],"degradation":null,"decay":null,"comparison":null,"promoted":true,"muted_faults":[]}');
INSERT INTO public.sf_verdicts VALUES (6, '{"reasons":[],"notes":[],"table":null,"stuck":[],"pooled":[],"shifted":[],"season":null,"former_baseline":null,"faults":[],"degradation":null,"decay":null,"comparison":null,"promoted":true,"muted_faults":[]}');
INSERT INTO public.sf_verdicts VALUES (7, '{"reasons":["''tenure'' now holds one value. Its share fell from 20 to 0. It affects 100% of the rows."],"notes":["Moved along with the features named: ''income'' and ''age''."],"table":{"features":["tenure","income","age","region","plan"],"columns":{"before":[20.0,40.0,25.0,10.0,5.0],"after":[0.0,50.0,31.25,12.5,6.25],"change":[-20.0,10.0,6.25,2.5,1.25],"drifted":[true,true,true,false,false],"cause":[true,false,false,false,false],"shifted":[false,false,false,false,false]}},"stuck":[],"pooled":[],"shifted":[],"season":null,"former_baseline":null,"faults":[{"segment":null,"value":null,"factor":null,"bounds":null,"partner":null,"distance":0.0,"feature":"tenure","kind":"stuck","sentence":"''tenure'' now holds one value.","rows":1.0,"column":"tenure","news":true,"impact":null}],"degradation":null,"decay":null,"comparison":null,"promoted":true,"muted_faults":[]}');
INSERT INTO public.sf_verdicts VALUES (8, '{"reasons":["''income'' now holds one value. Its share fell from 40 to 0. It affects 100% of the rows.","''age'' now holds one value. Its share fell from 25 to 0. It affects 100% of the rows."],"notes":["Moved along with the features named: ''tenure'', ''region'' and ''plan''."],"table":{"features":["income","age","tenure","region","plan"],"columns":{"before":[40.0,25.0,20.0,10.0,5.0],"after":[0.0,0.0,57.142857142857146,28.571428571428573,14.285714285714286],"change":[-40.0,-25.0,37.142857142857146,18.571428571428573,9.285714285714286],"drifted":[true,true,true,true,true],"cause":[true,true,false,false,false],"shifted":[false,false,false,false,false]}},"stuck":[],"pooled":[],"shifted":[],"season":null,"former_baseline":null,"faults":[{"segment":null,"value":null,"factor":null,"bounds":null,"partner":null,"distance":0.0,"feature":"income","kind":"stuck","sentence":"''income'' now holds one value.","rows":1.0,"column":"income","news":true,"impact":null},{"segment":null,"value":null,"factor":null,"bounds":null,"partner":null,"distance":0.0,"feature":"age","kind":"stuck","sentence":"''age'' now holds one value.","rows":1.0,"column":"age","news":true,"impact":null}],"degradation":null,"decay":null,"comparison":null,"promoted":true,"muted_faults":[]}');
SELECT pg_catalog.setval('public.sf_actions_id_seq', 4, true);
SELECT pg_catalog.setval('public.sf_alerts_id_seq', 7, true);
SELECT pg_catalog.setval('public.sf_monitors_id_seq', 3, true);
SELECT pg_catalog.setval('public.sf_runs_id_seq', 8, true);
ALTER TABLE ONLY public.sf_actions
    ADD CONSTRAINT sf_actions_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.sf_alerts
    ADD CONSTRAINT sf_alerts_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.sf_deliveries
    ADD CONSTRAINT sf_deliveries_pk PRIMARY KEY (alert_id, destination);
ALTER TABLE ONLY public.sf_details
    ADD CONSTRAINT sf_details_pk PRIMARY KEY (run_id);
ALTER TABLE ONLY public.sf_episodes
    ADD CONSTRAINT sf_episodes_pk PRIMARY KEY (first_run_id);
ALTER TABLE ONLY public.sf_features
    ADD CONSTRAINT sf_features_pk PRIMARY KEY (run_id, fold, feature);
ALTER TABLE ONLY public.sf_monitors
    ADD CONSTRAINT sf_monitors_name_uq UNIQUE (name);
ALTER TABLE ONLY public.sf_monitors
    ADD CONSTRAINT sf_monitors_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.sf_revision
    ADD CONSTRAINT sf_revision_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.sf_runs
    ADD CONSTRAINT sf_runs_monitor_id_key_status_uq UNIQUE (monitor_id, key, status);
ALTER TABLE ONLY public.sf_runs
    ADD CONSTRAINT sf_runs_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.sf_verdicts
    ADD CONSTRAINT sf_verdicts_pk PRIMARY KEY (run_id);
CREATE INDEX sf_actions_by_monitor ON public.sf_actions USING btree (monitor_id, id);
CREATE INDEX sf_alerts_by_topic ON public.sf_alerts USING btree (monitor_id, topic, id);
CREATE INDEX sf_runs_by_kind ON public.sf_runs USING btree (monitor_id, kind, id);
CREATE INDEX sf_runs_by_time ON public.sf_runs USING btree (monitor_id, "time", id);
CREATE INDEX sf_runs_by_turn ON public.sf_runs USING btree (monitor_id, turn, id);
ALTER TABLE ONLY public.sf_actions
    ADD CONSTRAINT sf_actions_monitor_id_fk FOREIGN KEY (monitor_id) REFERENCES public.sf_monitors(id);
ALTER TABLE ONLY public.sf_alerts
    ADD CONSTRAINT sf_alerts_monitor_id_fk FOREIGN KEY (monitor_id) REFERENCES public.sf_monitors(id);
ALTER TABLE ONLY public.sf_alerts
    ADD CONSTRAINT sf_alerts_run_id_fk FOREIGN KEY (run_id) REFERENCES public.sf_runs(id);
ALTER TABLE ONLY public.sf_deliveries
    ADD CONSTRAINT sf_deliveries_alert_id_fk FOREIGN KEY (alert_id) REFERENCES public.sf_alerts(id);
ALTER TABLE ONLY public.sf_details
    ADD CONSTRAINT sf_details_run_id_fk FOREIGN KEY (run_id) REFERENCES public.sf_runs(id);
ALTER TABLE ONLY public.sf_episodes
    ADD CONSTRAINT sf_episodes_first_run_id_fk FOREIGN KEY (first_run_id) REFERENCES public.sf_runs(id);
ALTER TABLE ONLY public.sf_episodes
    ADD CONSTRAINT sf_episodes_last_run_id_fk FOREIGN KEY (last_run_id) REFERENCES public.sf_runs(id);
ALTER TABLE ONLY public.sf_episodes
    ADD CONSTRAINT sf_episodes_monitor_id_fk FOREIGN KEY (monitor_id) REFERENCES public.sf_monitors(id);
ALTER TABLE ONLY public.sf_features
    ADD CONSTRAINT sf_features_run_id_fk FOREIGN KEY (run_id) REFERENCES public.sf_runs(id);
ALTER TABLE ONLY public.sf_runs
    ADD CONSTRAINT sf_runs_monitor_id_fk FOREIGN KEY (monitor_id) REFERENCES public.sf_monitors(id);
ALTER TABLE ONLY public.sf_verdicts
    ADD CONSTRAINT sf_verdicts_run_id_fk FOREIGN KEY (run_id) REFERENCES public.sf_runs(id);
