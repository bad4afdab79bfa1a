#!/usr/bin/python3
"""A machine pass in Python: each kernel starts by raising its wave's priority.

It needs grpcio and protobuf (Debian's python3-grpcio and python3-protobuf). Only DESCRIPTION and
transform are about this pass; the rest serves any.
"""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

import grpc
import wavepipe_pb2 as pb

CHUNK_SIZE = 1 << 20

DESCRIPTION = pb.Description(passes=[pb.Pass(
    name="raise-priority",
    doc="start each kernel with s_setprio",
    kind=pb.Pass.MACHINE,
    options=[pb.Option(name="level", kind=pb.Option.CHOICE, choices=["3", "2", "1"], doc="the priority")],
    needs=["registers-assigned"],
    precedes=["waits-inserted"],
    optional=True,
    at="after-allocation",
)])


def transform(text: str, options: Mapping[str, str]) -> str:
    if not re.search(r"^  abi role=kernel\b", text, re.MULTILINE):
        return text
    return re.sub(r"^bb\d+:.*\n", rf"\g<0>  s_setprio {options['level']}\n", text, count=1, flags=re.MULTILINE)


def describe(request: pb.DescribeRequest, context: grpc.ServicerContext) -> pb.Description:
    return DESCRIPTION


def run_pass(chunks: Iterator[pb.Chunk], context: grpc.ServicerContext) -> Iterator[pb.Chunk]:
    request = pb.PassRequest.FromString(b"".join(chunk.data for chunk in chunks))
    response = pb.PassResponse()
    for function in request.functions:
        try:
            response.functions.add(text=transform(function.text.decode(), request.options).encode())
        except Exception as error:
            response = pb.PassResponse(error=repr(error), error_function=function.name)
            break
    data = response.SerializeToString()
    for start in range(0, len(data), CHUNK_SIZE):
        yield pb.Chunk(data=data[start:start + CHUNK_SIZE])


def main() -> None:
    if os.environ.get("WAVEPIPE_PLUGIN") != "wavepipe":
        sys.exit(f"This is a plugin for wavepipe's llc. Load it with -load-pass-plugin={sys.argv[0]}")
    server = grpc.server(ThreadPoolExecutor(max_workers=2))
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("wavepipe.v1.Plugin", {
        "Describe": grpc.unary_unary_rpc_method_handler(
            describe, pb.DescribeRequest.FromString, pb.Description.SerializeToString),
        "RunPass": grpc.stream_stream_rpc_method_handler(run_pass, pb.Chunk.FromString, pb.Chunk.SerializeToString),
    })])
    socket = os.path.join(os.environ["PLUGIN_UNIX_SOCKET_DIR"], "socket")
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    print(f"1|1|unix|{socket}|grpc", flush=True)
    sys.stdin.read()  # ends when the host does
    os._exit(0)


if __name__ == "__main__":
    main()
