"""The dashboard's own command on PostgreSQL, behind nginx with TLS and the configuration that we ship."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from integration.programs import free_port, listening
from report.cases import outage, story

TOKEN = "a-token-of-enough-length"
LOCATION = Path(__file__).parents[2] / "deploy/nginx.conf"
NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log access.log;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate site.pem;
        ssl_certificate_key site.pem;
        location / {{ return 410; }}
        {location}
    }}
}}
"""


@dataclass
class Site:
    address: str
    database: str
    log: Path


@pytest.fixture(scope="session")
def proxied(need, postgres, authority, eventually, tmp_path_factory):
    nginx = need(shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"), "nginx")
    folder, database = tmp_path_factory.mktemp("nginx"), postgres.new_url()
    story(database), outage(database, "shop")
    inner, outer = free_port(), free_port()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "site.pem")
    location = LOCATION.read_text().replace(":8050/", f":{inner}/")
    (folder / "nginx.conf").write_text(NGINX.format(port=outer, location=location))
    dashboard = [sys.executable, "-m", "sensiflow.cli", "dashboard", "--port", str(inner)]
    environment = os.environ | {"SENSIFLOW_DB": database, "SENSIFLOW_DASHBOARD_TOKEN": TOKEN}
    with (
        listening(dashboard, inner, eventually, env=environment),
        listening([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], outer, eventually),
    ):
        yield Site(f"https://127.0.0.1:{outer}/sensiflow/", database, folder / "access.log")
