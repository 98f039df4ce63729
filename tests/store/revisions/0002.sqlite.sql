BEGIN TRANSACTION;
CREATE TABLE sf_actions (
	id INTEGER NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	done_at DATETIME NOT NULL, 
	who TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	text TEXT NOT NULL, 
	note TEXT, 
	run_id INTEGER, 
	after_run_id INTEGER NOT NULL, 
	details TEXT NOT NULL, 
	CONSTRAINT sf_actions_pk PRIMARY KEY (id), 
	CONSTRAINT sf_actions_monitor_id_fk FOREIGN KEY(monitor_id) REFERENCES sf_monitors (id)
);
INSERT INTO "sf_actions" VALUES(1,3,'2027-01-04 17:05:20.338573','on-call','withdraw','Withdrew run 7.','As agreed.',7,8,'{"was":{"status":"measured","verdict":"drifted"}}');
INSERT INTO "sf_actions" VALUES(2,3,'2027-01-04 17:05:20.397537','on-call','policy','Muted ''age''; set the windows in a row to 2.','As agreed.',NULL,8,'{"policy":{"mute":["age"],"strictness":"normal","in_a_row":2}}');
INSERT INTO "sf_actions" VALUES(3,3,'2027-01-04 17:05:20.427382','on-call','acknowledge','Acknowledged the drift in ''income''.','As agreed.',8,8,'{"feature":"income","until":null}');
INSERT INTO "sf_actions" VALUES(4,3,'2027-01-04 17:05:20.460086','on-call','rename','Renamed ''old name'' to ''kept up''.','As agreed.',NULL,8,'{}');
CREATE TABLE sf_alerts (
	id INTEGER NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	topic TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	title TEXT NOT NULL, 
	body TEXT NOT NULL, 
	features TEXT NOT NULL, 
	raised_at DATETIME NOT NULL, 
	handed_at DATETIME, 
	settled_at DATETIME, 
	CONSTRAINT sf_alerts_pk PRIMARY KEY (id), 
	CONSTRAINT sf_alerts_monitor_id_fk FOREIGN KEY(monitor_id) REFERENCES sf_monitors (id), 
	CONSTRAINT sf_alerts_run_id_fk FOREIGN KEY(run_id) REFERENCES sf_runs (id)
);
INSERT INTO "sf_alerts" VALUES(1,1,2,'drift','started','churn: ''income'' now holds one value','''income'' now holds one value. Its share fell from 40 to 0. It affects 100% of the rows.
Check whether the source of ''income'' has stopped, or gives a default. If the change is meant, make it the new normal: sensiflow baseline churn 2
Monitor churn, run 2, rows from 2026-01-02 00:00 to 2026-01-03 00:00 UTC.','["income"]','2027-01-04 17:05:20.057871',NULL,NULL);
INSERT INTO "sf_alerts" VALUES(2,1,3,'feed','started','churn: no rows arrive','No rows lie between 2026-01-03T00:00:00+00:00 and 2026-01-04T00:00:00+00:00.
Monitor churn, run 3, rows from 2026-01-03 00:00 to 2026-01-04 00:00 UTC.','[]','2027-01-04 17:05:20.088841',NULL,NULL);
INSERT INTO "sf_alerts" VALUES(3,1,4,'failure','started','churn: the audit failed','The warehouse is down.
Monitor churn, run 4, rows from 2026-01-04 00:00 to 2026-01-05 00:00 UTC.','[]','2027-01-04 17:05:20.116958',NULL,NULL);
INSERT INTO "sf_alerts" VALUES(4,3,7,'drift','started','old name: ''tenure'' now holds one value','''tenure'' now holds one value. Its share fell from 20 to 0. It affects 100% of the rows.
Check whether the source of ''tenure'' has stopped, or gives a default. If the change is meant, make it the new normal: sensiflow baseline ''old name'' 7
Monitor old name, run 7, rows from 2026-01-02 00:00 to 2026-01-03 00:00 UTC.','["tenure"]','2027-01-04 17:05:20.257524',NULL,NULL);
INSERT INTO "sf_alerts" VALUES(5,3,8,'feature','ended','old name: the drift in ''tenure'' has ended','The drift in ''income'' and ''age'' goes on.
Monitor old name, run 8, rows from 2026-01-03 00:00 to 2026-01-04 00:00 UTC.','["tenure"]','2027-01-04 17:05:20.333220',NULL,NULL);
INSERT INTO "sf_alerts" VALUES(6,3,8,'drift','spread','old name: ''income'' now holds one value, and ''age'' drifted too','''income'' now holds one value. Its share fell from 40 to 0. It affects 100% of the rows.
''age'' now holds one value. Its share fell from 25 to 0. It affects 100% of the rows.
Check whether the source of ''income'' has stopped, or gives a default. If the change is meant, make it the new normal: sensiflow baseline ''old name'' 8
Monitor old name, run 8, rows from 2026-01-03 00:00 to 2026-01-04 00:00 UTC.','["income","age"]','2027-01-04 17:05:20.333403',NULL,NULL);
INSERT INTO "sf_alerts" VALUES(7,3,8,'feature','ended','old name: the drift in ''age'' was muted','Muted ''age''; set the windows in a row to 2, by on-call on 2027-01-04 17:05 UTC: As agreed.
The drift in ''income'' goes on.
Monitor old name, run 8, rows from 2026-01-03 00:00 to 2026-01-04 00:00 UTC.','["age"]','2027-01-04 17:05:20.416623',NULL,NULL);
CREATE TABLE sf_deliveries (
	alert_id INTEGER NOT NULL, 
	destination TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	claimed_until DATETIME, 
	delivered_at DATETIME, 
	CONSTRAINT sf_deliveries_pk PRIMARY KEY (alert_id, destination), 
	CONSTRAINT sf_deliveries_alert_id_fk FOREIGN KEY(alert_id) REFERENCES sf_alerts (id)
);
CREATE TABLE sf_details (
	run_id INTEGER NOT NULL, 
	document TEXT NOT NULL, 
	CONSTRAINT sf_details_pk PRIMARY KEY (run_id), 
	CONSTRAINT sf_details_run_id_fk FOREIGN KEY(run_id) REFERENCES sf_runs (id)
);
INSERT INTO "sf_details" VALUES(1,'{"scores":{"rows":2000,"table_rows":2000,"labelled_rows":0,"total_sensitivity":0.1,"total_sensitivity_se":0.002,"score":null,"loss":null,"loss_se":null,"constant_loss":null},"train_scores":null,"findings":[],"notes":[],"curves":{},"groups":{},"summaries":{"income":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"age":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"tenure":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"region":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"plan":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}}},"task":"classification","plan":{"route":"black box","reason":"The model has no fast route.","workers":1,"batch_rows":10000,"predicted_rows":50000},"timings":{"refine":0.5},"model_fingerprint":"model-1","data_fingerprint":"data-1","identity":"(''model-1'', ''data-1'', False, {})","profile":null,"lacks_metric":false,"metric_alias":null,"settings":{"perturbation":"permute","fill":null,"output":null,"metric":"brier","pos_label":null,"repeats":5,"seed":0,"rows":5000,"top":20,"screen_rows":200,"features":null,"groups":null,"memory":null,"workers":null,"curves":true,"fast":true},"folds":{"test":{"features":["income","age","tenure","region","plan"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64"}}},"importances":null,"further_metrics":{}}');
INSERT INTO "sf_details" VALUES(2,'{"scores":{"rows":2000,"table_rows":2000,"labelled_rows":0,"total_sensitivity":0.06,"total_sensitivity_se":0.0012,"score":null,"loss":null,"loss_se":null,"constant_loss":null},"train_scores":null,"findings":[],"notes":[],"curves":{},"groups":{},"summaries":{"income":{"kind":"number","missing":0.0,"distinct":1,"commonest":1.0,"mean":3.0,"std":0.0,"quantiles":[3.0,3.0,3.0,3.0,3.0],"categories":{}},"age":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"tenure":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"region":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"plan":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}}},"task":"classification","plan":{"route":"black box","reason":"The model has no fast route.","workers":1,"batch_rows":10000,"predicted_rows":50000},"timings":{"refine":0.5},"model_fingerprint":"model-1","data_fingerprint":"data-1","identity":"(''model-1'', ''data-1'', False, {})","profile":null,"lacks_metric":false,"metric_alias":null,"settings":{"perturbation":"permute","fill":null,"output":null,"metric":"brier","pos_label":null,"repeats":5,"seed":0,"rows":5000,"top":20,"screen_rows":200,"features":null,"groups":null,"memory":null,"workers":null,"curves":true,"fast":true},"folds":{"test":{"features":["age","tenure","region","plan","income"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64"}}},"importances":null,"further_metrics":{}}');
INSERT INTO "sf_details" VALUES(5,'{"scores":{"rows":2000,"table_rows":2000,"labelled_rows":2000,"total_sensitivity":0.1,"total_sensitivity_se":0.002,"score":-0.1,"loss":0.1,"loss_se":0.005,"constant_loss":0.25},"train_scores":{"rows":10,"table_rows":20,"labelled_rows":10,"total_sensitivity":null,"total_sensitivity_se":null,"score":null,"loss":null,"loss_se":null,"constant_loss":null},"findings":[{"kind":"leakage","features":["income","age"],"message":"These carry nearly all of the score."}],"notes":["A ratio over a zero loss is missing."],"curves":{"age":{"feature":"age","kind":"number","grid":[1.0,2.5],"density":[0.5,0.5],"lines":[{"output":"yes","mean":[0.1,0.2],"low":[0.0,0.1],"high":[0.3,0.4],"shape":"rises","if_missing":null}],"missing":0.0,"along":null,"response":null,"target":null},"region":{"feature":"region","kind":"category","grid":["1","north"],"density":[0.25,0.75],"lines":[{"output":"yes","mean":[0.1,0.2],"low":[0.0,0.1],"high":[0.3,0.4],"shape":"rises","if_missing":null}],"missing":0.0,"along":null,"response":null,"target":null}},"groups":{"plan":["tier","7"]},"summaries":{"income":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"age":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"tenure":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"region":{"kind":"category","missing":0.1,"distinct":3,"commonest":0.6,"mean":null,"std":null,"quantiles":[],"categories":{"north":0.6}},"plan":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}}},"task":"classification","plan":{"route":"black box","reason":"The model has no fast route.","workers":1,"batch_rows":10000,"predicted_rows":50000},"timings":{"refine":0.5},"model_fingerprint":"model-1","data_fingerprint":"data-1","identity":"(''model-1'', ''data-1'', True, {''perturbation'': ''missing'', ''fill'': {''age'': 0, ''3'': ''none''}, ''groups'': {''plan'': [''tier'', 7]}})","profile":null,"lacks_metric":false,"metric_alias":null,"settings":{"perturbation":"missing","fill":{"age":0,"3":"none"},"output":null,"metric":"brier","pos_label":null,"repeats":5,"seed":0,"rows":5000,"top":20,"screen_rows":200,"features":null,"groups":{"plan":["tier",7]},"memory":null,"workers":null,"curves":true,"fast":true},"folds":{"test":{"features":["income","age","tenure","region","plan"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64","importance":"float64","importance_std":"float64","importance_low":"float64","importance_high":"float64","ratio":"float64","ratio_std":"float64","importance_se":"float64"}},"train":{"features":["age","income"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64","importance":"float64","importance_std":"float64","importance_low":"float64","importance_high":"float64","ratio":"float64","ratio_std":"float64","importance_se":"float64"}}},"importances":null,"further_metrics":{}}');
INSERT INTO "sf_details" VALUES(6,'{"scores":{"rows":2000,"table_rows":2000,"labelled_rows":0,"total_sensitivity":0.1,"total_sensitivity_se":0.002,"score":null,"loss":null,"loss_se":null,"constant_loss":null},"train_scores":null,"findings":[],"notes":[],"curves":{},"groups":{},"summaries":{"income":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"age":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"tenure":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"region":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"plan":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}}},"task":"classification","plan":{"route":"black box","reason":"The model has no fast route.","workers":1,"batch_rows":10000,"predicted_rows":50000},"timings":{"refine":0.5},"model_fingerprint":"model-1","data_fingerprint":"data-1","identity":"(''model-1'', ''data-1'', False, {})","profile":null,"lacks_metric":false,"metric_alias":null,"settings":{"perturbation":"permute","fill":null,"output":null,"metric":"brier","pos_label":null,"repeats":5,"seed":0,"rows":5000,"top":20,"screen_rows":200,"features":null,"groups":null,"memory":null,"workers":null,"curves":true,"fast":true},"folds":{"test":{"features":["income","age","tenure","region","plan"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64"}}},"importances":null,"further_metrics":{}}');
INSERT INTO "sf_details" VALUES(7,'{"scores":{"rows":2000,"table_rows":2000,"labelled_rows":0,"total_sensitivity":0.08,"total_sensitivity_se":0.0016,"score":null,"loss":null,"loss_se":null,"constant_loss":null},"train_scores":null,"findings":[],"notes":[],"curves":{},"groups":{},"summaries":{"income":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"age":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"tenure":{"kind":"number","missing":0.0,"distinct":1,"commonest":1.0,"mean":3.0,"std":0.0,"quantiles":[3.0,3.0,3.0,3.0,3.0],"categories":{}},"region":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"plan":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}}},"task":"classification","plan":{"route":"black box","reason":"The model has no fast route.","workers":1,"batch_rows":10000,"predicted_rows":50000},"timings":{"refine":0.5},"model_fingerprint":"model-1","data_fingerprint":"data-1","identity":"(''model-1'', ''data-1'', False, {})","profile":null,"lacks_metric":false,"metric_alias":null,"settings":{"perturbation":"permute","fill":null,"output":null,"metric":"brier","pos_label":null,"repeats":5,"seed":0,"rows":5000,"top":20,"screen_rows":200,"features":null,"groups":null,"memory":null,"workers":null,"curves":true,"fast":true},"folds":{"test":{"features":["income","age","region","plan","tenure"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64"}}},"importances":null,"further_metrics":{}}');
INSERT INTO "sf_details" VALUES(8,'{"scores":{"rows":2000,"table_rows":2000,"labelled_rows":0,"total_sensitivity":0.034999999999999996,"total_sensitivity_se":0.0006999999999999999,"score":null,"loss":null,"loss_se":null,"constant_loss":null},"train_scores":null,"findings":[],"notes":[],"curves":{},"groups":{},"summaries":{"income":{"kind":"number","missing":0.0,"distinct":1,"commonest":1.0,"mean":3.0,"std":0.0,"quantiles":[3.0,3.0,3.0,3.0,3.0],"categories":{}},"age":{"kind":"number","missing":0.0,"distinct":1,"commonest":1.0,"mean":3.0,"std":0.0,"quantiles":[3.0,3.0,3.0,3.0,3.0],"categories":{}},"tenure":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"region":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}},"plan":{"kind":"number","missing":0.0,"distinct":500,"commonest":0.01,"mean":3.0,"std":1.0,"quantiles":[1.4,2.3,3.0,3.7,4.6],"categories":{}}},"task":"classification","plan":{"route":"black box","reason":"The model has no fast route.","workers":1,"batch_rows":10000,"predicted_rows":50000},"timings":{"refine":0.5},"model_fingerprint":"model-1","data_fingerprint":"data-1","identity":"(''model-1'', ''data-1'', False, {})","profile":null,"lacks_metric":false,"metric_alias":null,"settings":{"perturbation":"permute","fill":null,"output":null,"metric":"brier","pos_label":null,"repeats":5,"seed":0,"rows":5000,"top":20,"screen_rows":200,"features":null,"groups":null,"memory":null,"workers":null,"curves":true,"fast":true},"folds":{"test":{"features":["tenure","region","plan","income","age"],"name":"feature","dtypes":{"share":"float64","share_low":"float64","share_high":"float64","sensitivity":"float64","sensitivity_low":"float64","sensitivity_high":"float64","rank":"int64","stage":"int64","share_se":"float64","sensitivity_se":"float64"}}},"importances":null,"further_metrics":{}}');
CREATE TABLE sf_episodes (
	first_run_id INTEGER NOT NULL, 
	last_run_id INTEGER NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	started DATETIME NOT NULL, 
	ended DATETIME, 
	runs INTEGER NOT NULL, 
	features TEXT NOT NULL, 
	CONSTRAINT sf_episodes_pk PRIMARY KEY (first_run_id), 
	CONSTRAINT sf_episodes_first_run_id_fk FOREIGN KEY(first_run_id) REFERENCES sf_runs (id), 
	CONSTRAINT sf_episodes_last_run_id_fk FOREIGN KEY(last_run_id) REFERENCES sf_runs (id), 
	CONSTRAINT sf_episodes_monitor_id_fk FOREIGN KEY(monitor_id) REFERENCES sf_monitors (id)
);
INSERT INTO "sf_episodes" VALUES(2,2,1,'2026-01-02 00:00:00.000000',NULL,1,'["income"]');
INSERT INTO "sf_episodes" VALUES(8,8,3,'2026-01-03 00:00:00.000000',NULL,1,'["income","age"]');
CREATE TABLE sf_features (
	run_id INTEGER NOT NULL, 
	fold TEXT NOT NULL, 
	feature TEXT NOT NULL, 
	share DOUBLE, 
	share_low DOUBLE, 
	share_high DOUBLE, 
	sensitivity DOUBLE, 
	sensitivity_low DOUBLE, 
	sensitivity_high DOUBLE, 
	rank INTEGER, 
	stage INTEGER, 
	share_se DOUBLE, 
	sensitivity_se DOUBLE, 
	importance DOUBLE, 
	importance_std DOUBLE, 
	importance_low DOUBLE, 
	importance_high DOUBLE, 
	ratio DOUBLE, 
	ratio_std DOUBLE, 
	importance_se DOUBLE, 
	CONSTRAINT sf_features_pk PRIMARY KEY (run_id, fold, feature), 
	CONSTRAINT sf_features_run_id_fk FOREIGN KEY(run_id) REFERENCES sf_runs (id)
)
 WITHOUT ROWID

;
INSERT INTO "sf_features" VALUES(1,'test','age',25.0,24.0,26.0,0.025,0.024,2.60000000000000022759e-02,2,2,0.5,0.0005,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(1,'test','income',40.0,38.4,41.6,0.04,0.0384,4.16000000000000050293e-02,1,2,0.8,0.0008,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(1,'test','plan',5.0,4.8,5.2,0.005,0.0048,5.20000000000000062866e-03,5,2,0.1,0.0001,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(1,'test','region',10.0,9.6,10.4,0.01,0.0096,1.04000000000000012573e-02,4,2,0.2,0.0002,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(1,'test','tenure',20.0,19.2,20.8,0.02,0.0192,2.08000000000000025146e-02,3,2,0.4,0.0004,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(2,'test','age',4.16666666666666714053e+01,40.0,4.33333333333333428063e+01,0.025,0.024,2.60000000000000022759e-02,1,2,8.33333333333333481363e-01,0.0005,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(2,'test','income',0.0,0.0,0.0,0.0,0.0,0.0,5,2,0.0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(2,'test','plan',8.33333333333333392545e+00,8.0,8.6666666666666678509e+00,0.005,0.0048,5.20000000000000062866e-03,4,2,1.6666666666666668517e-01,0.0001,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(2,'test','region',1.66666666666666678513e+01,16.0,1.73333333333333357013e+01,0.01,0.0096,1.04000000000000012573e-02,3,2,3.3333333333333337034e-01,0.0002,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(2,'test','tenure',3.33333333333333357026e+01,32.0,3.46666666666666714027e+01,0.02,0.0192,2.08000000000000025146e-02,2,2,6.66666666666666740681e-01,0.0004,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(5,'test','age',25.0,24.0,26.0,0.025,0.024,2.60000000000000022759e-02,2,2,0.5,0.0005,0.0125,2.52525252525252525033e-04,0.012,1.30000000000000011379e-02,1.125,2.77777777777777788378e-03,0.00025);
INSERT INTO "sf_features" VALUES(5,'test','income',40.0,38.4,41.6,0.04,0.0384,4.16000000000000050293e-02,1,2,0.8,0.0008,0.02,4.04040404040404040053e-04,0.0192,2.08000000000000025146e-02,1.2,4.44444444444444444058e-03,0.0004);
INSERT INTO "sf_features" VALUES(5,'test','plan',5.0,4.8,5.2,0.005,0.0048,5.20000000000000062866e-03,5,1,0.1,0.0001,0.0025,5.05050505050505050066e-05,0.0024,2.60000000000000031433e-03,NULL,5.55555555555555555073e-04,5.0e-05);
INSERT INTO "sf_features" VALUES(5,'test','region',10.0,9.6,10.4,0.01,0.0096,1.04000000000000012573e-02,4,2,0.2,0.0002,0.005,1.01010101010101010013e-04,0.0048,5.20000000000000062866e-03,1.05,1.11111111111111111014e-03,0.0001);
INSERT INTO "sf_features" VALUES(5,'test','tenure',20.0,19.2,20.8,0.02,0.0192,2.08000000000000025146e-02,3,2,0.4,0.0004,0.01,2.02020202020202020026e-04,0.0096,1.04000000000000012573e-02,1.1,2.22222222222222222029e-03,0.0002);
INSERT INTO "sf_features" VALUES(5,'train','age',75.0,72.0,78.0,0.003,2.8799999999999997477e-03,3.12000000000000037719e-03,1,2,1.5,6.0e-05,0.0015,3.03030303030303023274e-05,1.43999999999999987385e-03,1.56000000000000018859e-03,1.015,3.33333333333333322202e-04,3.0e-05);
INSERT INTO "sf_features" VALUES(5,'train','income',25.0,24.0,26.0,0.001,0.00096,1.04000000000000012573e-03,2,2,0.5,2.0e-05,0.0005,1.01010101010101013396e-05,0.00048,5.20000000000000062866e-04,1.005,1.11111111111111116435e-04,1.0e-05);
INSERT INTO "sf_features" VALUES(6,'test','age',25.0,24.0,26.0,0.025,0.024,2.60000000000000022759e-02,2,2,0.5,0.0005,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(6,'test','income',40.0,38.4,41.6,0.04,0.0384,4.16000000000000050293e-02,1,2,0.8,0.0008,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(6,'test','plan',5.0,4.8,5.2,0.005,0.0048,5.20000000000000062866e-03,5,2,0.1,0.0001,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(6,'test','region',10.0,9.6,10.4,0.01,0.0096,1.04000000000000012573e-02,4,2,0.2,0.0002,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(6,'test','tenure',20.0,19.2,20.8,0.02,0.0192,2.08000000000000025146e-02,3,2,0.4,0.0004,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(7,'test','age',31.25,30.0,32.5,0.025,0.024,2.60000000000000022759e-02,2,2,0.625,0.0005,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(7,'test','income',50.0,48.0,52.0,0.04,0.0384,4.16000000000000050293e-02,1,2,1.0,0.0008,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(7,'test','plan',6.25,6.0,6.5,0.005,0.0048,5.20000000000000062866e-03,4,2,0.125,0.0001,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(7,'test','region',12.5,12.0,13.0,0.01,0.0096,1.04000000000000012573e-02,3,2,0.25,0.0002,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(7,'test','tenure',0.0,0.0,0.0,0.0,0.0,0.0,5,2,0.0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(8,'test','age',0.0,0.0,0.0,0.0,0.0,0.0,5,2,0.0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(8,'test','income',0.0,0.0,0.0,0.0,0.0,0.0,4,2,0.0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(8,'test','plan',1.4285714285714286476e+01,1.37142857142857153005e+01,1.48571428571428576503e+01,0.005,0.0048,5.20000000000000062866e-03,3,2,2.85714285714285753936e-01,0.0001,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(8,'test','region',2.8571428571428572952e+01,2.74285714285714306011e+01,2.97142857142857153007e+01,0.01,0.0096,1.04000000000000012573e-02,2,2,5.71428571428571507873e-01,0.0002,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_features" VALUES(8,'test','tenure',5.7142857142857145904e+01,5.48571428571428612022e+01,5.94285714285714306015e+01,0.02,0.0192,2.08000000000000025146e-02,1,2,1.14285714285714301574e+00,0.0004,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE sf_monitors (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	baseline_run_id INTEGER, 
	rolling_runs INTEGER, 
	declared_baseline TEXT, 
	schedule TEXT, 
	zone TEXT, 
	scheduled_since DATETIME, 
	confirmed_at DATETIME, policy TEXT, declared_policy TEXT, acknowledged TEXT, former_names TEXT, retired_at DATETIME, 
	CONSTRAINT sf_monitors_pk PRIMARY KEY (id), 
	CONSTRAINT sf_monitors_name_uq UNIQUE (name)
);
INSERT INTO "sf_monitors" VALUES(1,'churn','2027-01-04 17:05:19.737821',1,NULL,NULL,'0 6 * * *','Europe/Paris','2027-01-04 17:05:19.741664',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_monitors" VALUES(2,'everything','2027-01-04 17:05:20.146237',5,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "sf_monitors" VALUES(3,'kept up','2027-01-04 17:05:20.167441',6,NULL,NULL,NULL,NULL,NULL,NULL,'{"mute":["age"],"strictness":"normal","in_a_row":2}',NULL,'[{"kind":"drift","feature":"income","who":"on-call","at":"2027-01-04T17:05:20.427382Z","note":"As agreed.","until":null}]','["old name"]',NULL);
CREATE TABLE sf_revision (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT sf_revision_pkc PRIMARY KEY (version_num)
);
INSERT INTO "sf_revision" VALUES('0002');
CREATE TABLE sf_runs (
	id INTEGER NOT NULL, 
	monitor_id INTEGER NOT NULL, 
	"key" TEXT, 
	kind TEXT NOT NULL, 
	status TEXT NOT NULL, 
	time DATETIME NOT NULL, 
	turn DATETIME NOT NULL, 
	recorded_at DATETIME NOT NULL, 
	window_start DATETIME, 
	window_end DATETIME, 
	version TEXT, 
	model_source TEXT, 
	model_fingerprint TEXT, 
	data_source TEXT, 
	data_fingerprint TEXT, 
	metric TEXT, 
	perturbation TEXT, 
	route TEXT, 
	rows BIGINT, 
	labelled_rows BIGINT, 
	score DOUBLE, 
	total_sensitivity DOUBLE, 
	verdict TEXT, 
	message TEXT, 
	drifted_features TEXT, 
	ndcg DOUBLE, 
	baseline_run_id INTEGER, 
	replaced_by INTEGER, 
	ends_episode BOOLEAN NOT NULL, policy TEXT, muted_features TEXT, accepted_features TEXT, ends_as TEXT, 
	CONSTRAINT sf_runs_pk PRIMARY KEY (id), 
	CONSTRAINT sf_runs_monitor_id_fk FOREIGN KEY(monitor_id) REFERENCES sf_monitors (id), 
	CONSTRAINT sf_runs_monitor_id_key_status_uq UNIQUE (monitor_id, "key", status)
);
INSERT INTO "sf_runs" VALUES(1,1,'first','audit','measured','2026-01-01 00:00:00.000000','2026-01-01 00:00:00.000000','2027-01-04 17:05:19.786873','2026-01-01 00:00:00.000000','2026-01-02 00:00:00.000000','1','/models/churn.joblib','model-1',NULL,'data-1','brier','permute','black box',2000,0,NULL,0.1,'baseline','This run became the baseline that later runs are compared with.','[]',NULL,NULL,NULL,0,'{"policy":{"mute":[],"strictness":"normal","in_a_row":1},"rolling_runs":null,"alert":true,"shifts":false,"digest":false}',NULL,NULL,NULL);
INSERT INTO "sf_runs" VALUES(2,1,NULL,'audit','measured','2026-01-02 00:00:00.000000','2026-01-02 00:00:00.000000','2027-01-04 17:05:20.032833','2026-01-02 00:00:00.000000','2026-01-03 00:00:00.000000',NULL,NULL,'model-1',NULL,'data-1','brier','permute','black box',2000,0,NULL,0.06,'drifted','''income'' now holds one value. Its share fell from 40 to 0. It affects 100% of the rows.','["income"]',8.36585405361702671989e-01,1,NULL,0,'{"policy":{"mute":[],"strictness":"normal","in_a_row":1},"rolling_runs":null,"alert":true,"shifts":false,"digest":false}',NULL,NULL,NULL);
INSERT INTO "sf_runs" VALUES(3,1,NULL,'audit','empty','2026-01-03 00:00:00.000000','2026-01-03 00:00:00.000000','2027-01-04 17:05:20.076980','2026-01-03 00:00:00.000000','2026-01-04 00:00:00.000000',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'No rows lie between 2026-01-03T00:00:00+00:00 and 2026-01-04T00:00:00+00:00.',NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "sf_runs" VALUES(4,1,NULL,'audit','failed','2026-01-04 00:00:00.000000','2026-01-04 00:00:00.000000','2027-01-04 17:05:20.109979','2026-01-04 00:00:00.000000','2026-01-05 00:00:00.000000',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'The warehouse is down.',NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "sf_runs" VALUES(5,2,NULL,'audit','measured','2027-01-04 17:05:20.146900','2027-01-04 17:05:20.146900','2027-01-04 17:05:20.146900',NULL,NULL,NULL,NULL,'model-1',NULL,'data-1','brier','missing','black box',2000,2000,-0.1,0.1,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "sf_runs" VALUES(6,3,NULL,'audit','measured','2026-01-01 00:00:00.000000','2026-01-01 00:00:00.000000','2027-01-04 17:05:20.178906','2026-01-01 00:00:00.000000','2026-01-02 00:00:00.000000',NULL,NULL,'model-1',NULL,'data-1','brier','permute','black box',2000,0,NULL,0.1,'baseline','This run became the baseline that later runs are compared with.','[]',NULL,NULL,NULL,0,'{"policy":{"mute":[],"strictness":"normal","in_a_row":1},"rolling_runs":null,"alert":true,"shifts":false,"digest":false}',NULL,NULL,NULL);
INSERT INTO "sf_runs" VALUES(7,3,NULL,'audit','withdrawn','2026-01-02 00:00:00.000000','2026-01-02 00:00:00.000000','2027-01-04 17:05:20.243019','2026-01-02 00:00:00.000000','2026-01-03 00:00:00.000000',NULL,NULL,'model-1',NULL,'data-1','brier','permute','black box',2000,0,NULL,0.08,NULL,'Withdrawn by on-call on 2027-01-04 17:05 UTC: As agreed.','["tenure"]',9.81245514020627873641e-01,6,NULL,0,'{"policy":{"mute":[],"strictness":"normal","in_a_row":1},"rolling_runs":null,"alert":true,"shifts":false,"digest":false}',NULL,NULL,NULL);
INSERT INTO "sf_runs" VALUES(8,3,NULL,'audit','measured','2026-01-03 00:00:00.000000','2026-01-03 00:00:00.000000','2027-01-04 17:05:20.315845','2026-01-03 00:00:00.000000','2026-01-04 00:00:00.000000',NULL,NULL,'model-1',NULL,'data-1','brier','permute','black box',2000,0,NULL,3.49999999999999963917e-02,'drifted','''income'' now holds one value. Its share fell from 40 to 0. It affects 100% of the rows.
''age'' now holds one value. Its share fell from 25 to 0. It affects 100% of the rows.','["income","age"]',7.73564425021955215378e-01,6,NULL,0,'{"policy":{"mute":[],"strictness":"normal","in_a_row":1},"rolling_runs":null,"alert":true,"shifts":false,"digest":false}','["age"]',NULL,NULL);
CREATE TABLE sf_verdicts (
	run_id INTEGER NOT NULL, 
	document TEXT NOT NULL, 
	CONSTRAINT sf_verdicts_pk PRIMARY KEY (run_id), 
	CONSTRAINT sf_verdicts_run_id_fk FOREIGN KEY(run_id) REFERENCES sf_runs (id)
);
INSERT INTO "sf_verdicts" VALUES(1,'{"reasons":[],"notes":[],"table":null,"stuck":[],"pooled":[],"shifted":[],"season":null,"former_baseline":null,"faults":[],"degradation":null,"decay":null,"comparison":null,"promoted":true,"muted_faults":[]}');
INSERT INTO "sf_verdicts" VALUES(2,'{"reasons":["''income'' now holds one value. Its share fell from 40 to 0. It affects 100% of the rows."],"notes":["Moved along with the features named: ''age'', ''tenure'', ''region'' and ''plan''."],"table":{"features":["income","age","tenure","region","plan"],"columns":{"before":[40.0,25.0,20.0,10.0,5.0],"after":[0.0,41.66666666666667,33.333333333333336,16.666666666666668,8.333333333333334],"change":[-40.0,16.66666666666667,13.333333333333336,6.666666666666668,3.333333333333334],"drifted":[true,true,true,true,true],"cause":[true,false,false,false,false],"shifted":[false,false,false,false,false]}},"stuck":[],"pooled":[],"shifted":[],"season":null,"former_baseline":null,"faults":[{"segment":null,"value":null,"factor":null,"bounds":null,"partner":null,"distance":0.0,"feature":"income","kind":"stuck","sentence":"''income'' now holds one value.","rows":1.0,"column":"income","news":true,"impact":null}],"degradation":null,"decay":null,"comparison":null,"promoted":true,"muted_faults":[]}');
INSERT INTO "sf_verdicts" VALUES(6,'{"reasons":[],"notes":[],"table":null,"stuck":[],"pooled":[],"shifted":[],"season":null,"former_baseline":null,"faults":[],"degradation":null,"decay":null,"comparison":null,"promoted":true,"muted_faults":[]}');
INSERT INTO "sf_verdicts" VALUES(7,'{"reasons":["''tenure'' now holds one value. Its share fell from 20 to 0. It affects 100% of the rows."],"notes":["Moved along with the features named: ''income'' and ''age''."],"table":{"features":["tenure","income","age","region","plan"],"columns":{"before":[20.0,40.0,25.0,10.0,5.0],"after":[0.0,50.0,31.25,12.5,6.25],"change":[-20.0,10.0,6.25,2.5,1.25],"drifted":[true,true,true,false,false],"cause":[true,false,false,false,false],"shifted":[false,false,false,false,false]}},"stuck":[],"pooled":[],"shifted":[],"season":null,"former_baseline":null,"faults":[{"segment":null,"value":null,"factor":null,"bounds":null,"partner":null,"distance":0.0,"feature":"tenure","kind":"stuck","sentence":"''tenure'' now holds one value.","rows":1.0,"column":"tenure","news":true,"impact":null}],"degradation":null,"decay":null,"comparison":null,"promoted":true,"muted_faults":[]}');
INSERT INTO "sf_verdicts" VALUES(8,'{"reasons":["''income'' now holds one value. Its share fell from 40 to 0. It affects 100% of the rows.","''age'' now holds one value. Its share fell from 25 to 0. It affects 100% of the rows."],"notes":["Moved along with the features named: ''tenure'', ''region'' and ''plan''."],"table":{"features":["income","age","tenure","region","plan"],"columns":{"before":[40.0,25.0,20.0,10.0,5.0],"after":[0.0,0.0,57.142857142857146,28.571428571428573,14.285714285714286],"change":[-40.0,-25.0,37.142857142857146,18.571428571428573,9.285714285714286],"drifted":[true,true,true,true,true],"cause":[true,true,false,false,false],"shifted":[false,false,false,false,false]}},"stuck":[],"pooled":[],"shifted":[],"season":null,"former_baseline":null,"faults":[{"segment":null,"value":null,"factor":null,"bounds":null,"partner":null,"distance":0.0,"feature":"income","kind":"stuck","sentence":"''income'' now holds one value.","rows":1.0,"column":"income","news":true,"impact":null},{"segment":null,"value":null,"factor":null,"bounds":null,"partner":null,"distance":0.0,"feature":"age","kind":"stuck","sentence":"''age'' now holds one value.","rows":1.0,"column":"age","news":true,"impact":null}],"degradation":null,"decay":null,"comparison":null,"promoted":true,"muted_faults":[]}');
CREATE INDEX sf_runs_by_kind ON sf_runs (monitor_id, kind, id);
CREATE INDEX sf_runs_by_time ON sf_runs (monitor_id, time, id);
CREATE INDEX sf_runs_by_turn ON sf_runs (monitor_id, turn, id);
CREATE INDEX sf_alerts_by_topic ON sf_alerts (monitor_id, topic, id);
CREATE VIEW sensiflow_episodes AS 
        SELECT m.name AS monitor, e.started, e.ended, e.runs, e.first_run_id, e.last_run_id, e.features
        FROM sf_episodes e JOIN sf_monitors m ON m.id = e.monitor_id;
CREATE VIEW sensiflow_alerts AS 
        SELECT m.name AS monitor, a.run_id, a.raised_at, a.topic, a.kind, a.title, a.body,
            (SELECT min(d.delivered_at) FROM sf_deliveries d WHERE d.alert_id = a.id) AS delivered_at
        FROM sf_alerts a JOIN sf_monitors m ON m.id = a.monitor_id;
CREATE INDEX sf_actions_by_monitor ON sf_actions (monitor_id, id);
CREATE VIEW sensiflow_runs AS 
        SELECT m.name AS monitor, r.id AS run_id, r.time, r.recorded_at, r.window_start, r.window_end,
            r.kind, r.status, r.verdict, r.message, r.ndcg, r.baseline_run_id, r.version,
            r.model_fingerprint, r.metric, r.perturbation, r."rows", r.labelled_rows, r.score,
            r.total_sensitivity
        FROM sf_runs r JOIN sf_monitors m ON m.id = r.monitor_id
        WHERE r.replaced_by IS NULL AND r.status NOT IN ('withdrawn', 'thinned');
CREATE VIEW sensiflow_features AS 
        SELECT m.name AS monitor, r.id AS run_id, r.time, r.version, r.verdict, f.feature,
            f.share, f.share_low, f.share_high, f.sensitivity, f.sensitivity_low, f.sensitivity_high,
            f.rank, f.stage, f.importance, f.importance_low, f.importance_high, f.ratio
        FROM sf_runs r JOIN sf_monitors m ON m.id = r.monitor_id JOIN sf_features f ON f.run_id = r.id
        WHERE r.replaced_by IS NULL AND r.status = 'measured' AND f.fold = 'test';
CREATE VIEW sensiflow_actions AS 
        SELECT m.name AS monitor, a.done_at, a.who, a.kind, a.text, a.note, a.run_id
        FROM sf_actions a JOIN sf_monitors m ON m.id = a.monitor_id;
COMMIT;
