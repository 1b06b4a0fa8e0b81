"""A small S3 server on loopback, which can act as stores and gateways that CI cannot install."""

import re
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


def error(status, code):
    return status, f'<?xml version="1.0"?>\n<Error><Code>{code}</Code></Error>'.encode(), {}


def page(status):
    """What a gateway sends when it has no store behind it."""
    return status, b"<html><body>Back soon</body></html>", {}


class MockS3(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.objects, self.heard = {}, []
        self.instead = {}
        """By HTTP method, an answer that is given in place of the store's."""
        self.old_version = None
        """If set, each object gets a version id, and this is the answer to a read by that id."""
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def answer(self, method, target, body):
        url = urlsplit(target)
        name, query = "/".join(url.path.split("/")[2:]), parse_qs(url.query)
        if method in self.instead:
            return self.instead[method]
        if method == "PUT":
            self.objects[name] = body
            version = {"x-amz-version-id": secrets.token_hex(16)} if self.old_version else {}
            return 200, b"", {"ETag": '"1"'} | version
        if method == "POST":
            return self._delete(re.findall("<Key>(.*?)</Key>", body.decode()))
        if "list-type" in query:
            return self._list(query["prefix"][0])
        if "versionId" in query:
            return self.old_version
        if name not in self.objects:
            return error(404, "NoSuchKey")
        return 200, self.objects[name], {"ETag": '"1"'}

    def _delete(self, names):
        for name in names:
            self.objects.pop(name, None)
        deleted = "".join(f"<Deleted><Key>{name}</Key></Deleted>" for name in names)
        return 200, f"<DeleteResult>{deleted}</DeleteResult>".encode(), {}

    def _list(self, prefix):
        found = "".join(
            f"<Contents><Key>{name}</Key><Size>{len(data)}</Size>"
            "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
            for name, data in self.objects.items()
            if name.startswith(prefix)
        )
        return 200, f"<ListBucketResult>{found}</ListBucketResult>".encode(), {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.heard.append(self.headers)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body, headers = self.server.answer(self.command, self.path, sent)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_PUT = do_POST = do_CONNECT = do_GET

    def log_message(self, *_):
        pass
