"""A private nginx in front of a monitor."""

import os
import shutil
import socket
import subprocess

from harness import free_port, skip, wait_for

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port};
        {directives}
    }}
}}
"""


class Nginx:
    def __init__(self, directory, directives):
        program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        if not program:
            skip("nginx is not installed")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        directory.mkdir()
        path = directory / "nginx.conf"
        path.write_text(CONFIGURATION.format(port=self.port, directives=directives))
        self.process = subprocess.Popen([program, "-p", directory, "-c", path, "-e", "stderr"])
        wait_for(self.listens)

    def listens(self):
        assert self.process.poll() is None, "nginx ended"
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()
