"""Mixed load on a server in plaintext and on one with TLS, whose memory must stay flat.

$LULL_SOAK_SECONDS sets the length; -s shows the samples as they are taken."""
import statistics
import threading
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from drain.harness import Fleet, Report
from limits.soak_load import SoakLoad
from limits.subject import MIB, Subject, sanitized
from support.paths import scale
from support.process import wait_until

SECONDS = scale("LULL_SOAK_SECONDS", 3)
SAMPLES = 20
THREADS = 2  # for each server
PAUSE_SECONDS = 0.005
# A short run is all warming up, in which a loop's lists of freed memory fill.
LONG_RUN_SECONDS = 300
MAX_GROWTH = 2 * MIB if SECONDS >= LONG_RUN_SECONDS else 32 * MIB


def sample(subjects, threads):
    """The resident memory of each, at even steps."""
    memory = {name: [] for name in subjects}
    for step in range(1, SAMPLES + 1):
        if wait(threads, SECONDS / SAMPLES, FIRST_EXCEPTION).done:
            break
        for name, subject in subjects.items():
            memory[name].append(subject.memory("VmRSS"))
            print(f"{step * SECONDS / SAMPLES:6.1f} s  {name:9}  {memory[name][-1] / MIB:5.1f} MiB"
                  f"  {subject.descriptors()} descriptors")
    return memory


def test_memory_and_descriptors_stay_flat(processes, tmp_path_factory, tls):
    fleets = {name: Fleet(processes, tmp_path_factory.mktemp(name), settings)
              for name, settings in {"plaintext": None, "TLS": tls}.items()}
    subjects = {name: Subject(fleet, one_loop=False) for name, fleet in fleets.items()}
    descriptors = {name: subject.descriptors() for name, subject in subjects.items()}
    loads = [SoakLoad(fleets[name], subjects[name].address, PAUSE_SECONDS)
             for name in fleets for _ in range(THREADS)]
    stopping = threading.Event()
    with ThreadPoolExecutor(len(loads)) as pool:
        threads = [pool.submit(load.run, stopping) for load in loads]
        try:
            memory = sample(subjects, threads)
        finally:
            stopping.set()
    for thread in threads:
        thread.result()
    print(dict(sum((load.counts for load in loads), Counter())))

    for name, subject in subjects.items():
        subject.wait_empty()
        wait_until(lambda: subject.descriptors() == descriptors[name], "the sockets to be closed")
        third, fourth = (statistics.median(memory[name][start:start + SAMPLES // 4])
                         for start in (SAMPLES // 2, 3 * SAMPLES // 4))
        assert sanitized() or fourth - third < MAX_GROWTH, name
        assert subject.stop() == Report()
