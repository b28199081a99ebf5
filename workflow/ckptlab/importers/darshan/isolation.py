"""Reads each log in a process of its own.

On a damaged log, Darshan's C library may crash, or only print an error while PyDarshan returns a part of the records.
"""

import multiprocessing
import os
import resource
import tempfile
from multiprocessing.connection import Connection

from ckptlab.errors import UserError
from ckptlab.importers.darshan.totals import Job, read_job

MOST_SECONDS = 300


def read_apart(content: bytes) -> Job:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "darshan.backend.cffi_backend"])
    receiver, sender = context.Pipe(duplex=False)
    with receiver:
        process = context.Process(target=_send_job, args=(content, sender), daemon=True)
        with sender:
            process.start()
        try:
            if not receiver.poll(MOST_SECONDS):
                raise UserError(f"PyDarshan had not read it after {MOST_SECONDS} s, which is the limit.")
            answer: Job | str = receiver.recv()
        except EOFError:
            answer = "PyDarshan crashed on it"
        finally:
            process.kill()
            process.join()
    if isinstance(answer, str):
        raise UserError(f"The Darshan log is damaged, or of a version that PyDarshan does not read: {answer}.")
    return answer


def _send_job(content: bytes, sender: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # These files have no directory entry, so a killed import leaves neither behind.
    with tempfile.TemporaryFile() as log, tempfile.TemporaryFile() as messages:
        log.write(content)
        log.seek(0)
        log_path = f"/dev/fd/{log.fileno()}"
        for stream in (1, 2):
            os.dup2(messages.fileno(), stream)
        answer: Job | str
        try:
            answer = read_job(log_path)
        except Exception as error:
            answer = str(error)
        messages.seek(0)
        errors = [line for line in messages.read().decode(errors="replace").splitlines() if line.startswith("Error")]
    sender.send(errors[0].removeprefix("Error: ").replace(log_path, "it").rstrip(".") if errors else answer)
