"""Azurite and gcp-storage-emulator on loopback. Credentials are fixed, so no client looks for a metadata server."""

import base64
import os
import secrets
import shutil
import sys
from contextlib import contextmanager

import pytest

from servers import free_ports, listening, running
from tsheg_schemas.storage.locations import location


@contextmanager
def azure(folder, patch):
    pytest.importorskip("adlfs", reason="make test-stores runs it")
    if not shutil.which("azurite-blob"):
        pytest.skip("make test-stores runs it")
    (port,), key = free_ports(1), base64.b64encode(secrets.token_bytes(32)).decode()
    options = ["--blobHost", "127.0.0.1", "--blobPort", port, "--location", folder]
    options += ["--disableTelemetry", "--skipApiVersionCheck", "--silent"]
    account = f"AccountName=test;AccountKey={key};BlobEndpoint=http://127.0.0.1:{port}/test"
    patch.setenv("AZURE_STORAGE_CONNECTION_STRING", f"DefaultEndpointsProtocol=http;{account}")
    with running("azurite-blob", *options, env=os.environ | {"AZURITE_ACCOUNTS": f"test:{key}"}):
        listening(port)
        (root := location("abfs://corpora/")).fs.mkdir("corpora")
        yield root


@contextmanager
def google(folder, patch):
    pytest.importorskip("gcp_storage_emulator", reason="make test-stores runs it")
    import fsspec

    (port,) = free_ports(1)
    patch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{port}")
    patch.setenv("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")  # it asks a gRPC service that the emulator lacks
    patch.setenv("FSSPEC_GCS_TOKEN", "anon")
    patch.setitem(fsspec.config.conf, "gcs", {"token": "anon"})
    with running(sys.executable, "-m", "clusters.emulators", port, cwd=os.path.dirname(os.path.dirname(__file__))):  # noqa: PTH120
        listening(port)
        yield location("gs://corpora/")


def _serve_google(port):
    """The emulator ignores `ifGenerationMatch`, and sends no `Content-Encoding`. Both are added as documented."""
    from gcp_storage_emulator import server
    from gcp_storage_emulator.exceptions import NotFound
    from gcp_storage_emulator.handlers import objects

    upload = objects._media_upload

    def conditional(request, response, storage):
        try:
            now = storage.get_file_obj(request.params["bucket_name"], request.query["name"][0])["generation"]
        except NotFound:
            now = "0"
        if request.query.get("ifGenerationMatch", [now]) == [now]:
            upload(request, response, storage)
        else:
            response.status = objects.HTTPStatus.PRECONDITION_FAILED

    def download(request, response, storage):
        """Without `Accept-Encoding: gzip`, Google unpacks such an object, and ignores the range."""
        plain_download(request, response, storage)
        place = request.params["bucket_name"], request.params["object_id"]
        if response.status.value < 300 and storage.get_file_obj(*place).get("contentEncoding") == "gzip":
            assert "gzip" in request.get_header("accept-encoding", "")
            response["Content-Encoding"] = "gzip"

    plain_download = objects.download
    for _, handlers in server.HANDLERS:
        handlers.update({method: download for method, each in handlers.items() if each is plain_download})
    objects._media_upload, objects.download = conditional, download
    server.create_server("127.0.0.1", port, in_memory=True, default_bucket="corpora").run()


if __name__ == "__main__":
    _serve_google(int(sys.argv[1]))
