import contextlib
import logging


@contextlib.contextmanager
def s3_server():
    """An S3 server on loopback with the bucket `team`. Yields the environment that reaches it, and nothing else."""
    import boto3
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        url = "http://{}:{}".format(*server.get_host_and_port())
        keys = {"aws_access_key_id": "tester", "aws_secret_access_key": "tester"}
        boto3.client("s3", "us-east-1", endpoint_url=url, **keys).create_bucket(Bucket="team")
        yield {name.upper(): key for name, key in keys.items()} | {
            "AWS_ENDPOINT_URL": url,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
    finally:
        server.stop()
