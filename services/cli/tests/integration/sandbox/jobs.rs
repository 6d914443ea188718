//! What a job can and cannot do, under each isolation.

use super::*;

/// Runs each check under each isolation. They share a pool, because a warm parent takes seconds to start.
macro_rules! suite {
    ($($module:ident: $isolation:ident, cgroups: $cgroups:literal;)* => $checks:tt) => {
        $(suite!(@one $module, $isolation, $cgroups, $checks);)*
    };
    (@one $module:ident, $isolation:ident, $cgroups:literal, [$($check:ident),* $(,)?]) => {
        mod $module {
            use super::*;
            static POOL: LazyLock<Pool> =
                LazyLock::new(|| start(Isolation::$isolation, |options| options.cgroups = $cgroups));
            $(#[tokio::test]
            async fn $check() {
                super::$check(Bench::new(&POOL)).await;
            })*
        }
    };
}

suite! {
    namespaces: Namespaces, cgroups: true;
    landlock: Landlock, cgroups: true;
    => [
        a_job_starts_clean_and_repeats, every_library_works, a_traceback_shows_the_source, listeners_are_out_of_reach,
        host_files_are_out_of_reach, the_environment_is_out_of_reach, other_jobs_are_out_of_reach,
        the_status_cannot_be_forged, outputs_are_regular_files_within_the_cap, memory_is_capped, processes_are_capped,
        disk_is_capped, endless_logs_keep_both_ends, time_is_capped, cancelling_kills_the_job,
        malformed_requests_are_refused,
    ]
}

suite! {
    namespaces_watchdog: Namespaces, cgroups: false;
    landlock_watchdog: Landlock, cgroups: false;
    => [memory_is_capped, processes_are_capped]
}

suite! {
    unconfined: None, cgroups: false;
    => [a_job_starts_clean_and_repeats, memory_is_capped, time_is_capped, cancelling_kills_the_job, untrusted_code_is_refused]
}

async fn a_job_starts_clean_and_repeats(bench: Bench) {
    let code = r#"
import os, random, shutil, sys, tempfile, numpy
assert __name__ == "__main__" and sorted(os.listdir()) == ["inputs", "outputs"]
assert os.listdir("inputs") == ["in.txt"] and os.listdir("outputs") == os.listdir(tempfile.gettempdir()) == []
assert not hasattr(numpy, "left_behind")
numpy.left_behind = tempfile.mkstemp()
shutil.copy2("inputs/in.txt", "copy.txt")
left_open = open("outputs/out.txt", "w")
left_open.write(f"é {hash('text')} {random.random()} {numpy.random.rand()}")
sys.exit(0)"#;
    let first = bench.output(code).await;
    assert!(first.starts_with("é "));
    assert_eq!(bench.output(code).await, first);
}

async fn every_library_works(bench: Bench) {
    let code = r#"
import re, duckdb, lightgbm, numpy, pandas, pyarrow, statsmodels.api, threadpoolctl, vl_convert
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
table = pandas.DataFrame({"x": numpy.arange(200.0), "y": numpy.arange(200.0) * 2})
table.to_parquet("table.parquet")
assert duckdb.sql("select sum(x), current_setting('threads') from 'table.parquet'").fetchall() == [(19900, 1)]
for model in lightgbm.LGBMRegressor(n_estimators=30), HistGradientBoostingRegressor(), RandomForestRegressor(n_jobs=2):
    assert model.fit(table[["x"]], table.y).score(table[["x"]], table.y) > 0.9
assert round(statsmodels.api.OLS(table.y, table.x).fit().params["x"], 6) == 2
assert {pool["num_threads"] for pool in threadpoolctl.threadpool_info()} == {pyarrow.cpu_count()} == {1}
assert pandas.Timestamp("2020-07-01", tz="Europe/Paris").utcoffset().seconds == 7200
def width(label):
    chart = {"data": {"values": [{"a": label}]}, "mark": "point", "encoding": {"y": {"field": "a"}}}
    return int(re.search(r'width="(\d+)"', vl_convert.vegalite_to_svg(chart))[1])
open("outputs/out.txt", "w").write(str(width("W" * 10) - width("i" * 10)))"#;
    let wider_by: u32 = bench.output(code).await.parse().unwrap();
    assert!((50..100).contains(&wider_by), "text is not measured with a real font: {wider_by}");
}

async fn a_traceback_shows_the_source(bench: Bench) {
    let log = bench.fails(JobFailure::Exception, "import pandas\nprint('before')\npandas.DataFrame()['absent']").await;
    assert!(log.starts_with("before\nTraceback") && log.ends_with("KeyError: 'absent'\n"), "{log}");
    assert!(log.contains("File \"job.py\", line 3, in <module>\n    pandas.DataFrame()['absent']"), "{log}");
    assert!(!log.contains("File \"/") && !log.contains("assaypool"), "{log}");
    assert!(bench.fails(JobFailure::Exception, "def (").await.contains("SyntaxError"));
    assert!(bench.fails(JobFailure::Exception, "import os; os._exit(3)").await.contains("exit status 3"));
    bench.fails(JobFailure::Exception, "open('inputs/absent')").await;
    bench.fails(JobFailure::Crashed, "import os; os.abort()").await;
}

async fn listeners_are_out_of_reach(bench: Bench) {
    let folder = open_folder();
    let path = folder.path().join("socket");
    let (tcp, unix) = (TcpListener::bind("127.0.0.1:0").unwrap(), UnixListener::bind(&path).unwrap());
    open_up(&path);
    let port = tcp.local_addr().unwrap().port();
    for reach in [
        format!("socket.create_connection(('127.0.0.1', {port}))"),
        format!("urllib.request.urlopen('http://127.0.0.1:{port}/', timeout=5)"),
        format!("socket.socket(socket.AF_UNIX).connect({path:?})"),
        format!("socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {path:?})"),
    ] {
        bench.fails(JobFailure::Denied, &format!("import socket, urllib.request\n{reach}")).await;
    }
    tcp.set_nonblocking(true).and(unix.set_nonblocking(true)).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(unix.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

async fn host_files_are_out_of_reach(bench: Bench) {
    // Not in /tmp, where a job may write to a private folder of that name.
    let folder = TempDir::new_in("/var/tmp").unwrap();
    let (secret, new) = (folder.path().join("secret"), folder.path().join("new"));
    fs::write(&secret, "private").unwrap();
    open_up(folder.path());
    open_up(&secret);
    for reach in [
        format!("print(open({secret:?}).read())"),
        format!("open({new:?}, 'w')"),
        format!("os.remove({secret:?})"),
        format!("os.chmod({secret:?}, 0); os.open({secret:?}, os.O_RDONLY | os.O_TRUNC)"),
        "os.chmod('inputs/in.txt', 0o600); open('inputs/in.txt', 'w')".to_owned(),
        "open('inputs/new', 'w')".to_owned(),
    ] {
        assert!(!bench.fails(JobFailure::Denied, &format!("import os\n{reach}")).await.contains("private"));
    }
    assert_eq!(fs::read_to_string(&secret).unwrap(), "private");
    assert_eq!(fs::metadata(&secret).unwrap().permissions().mode() & 0o777, 0o777);
    assert!(!new.exists());
}

async fn the_environment_is_out_of_reach(bench: Bench) {
    assert!(std::env::var_os("PATH").is_some());
    assert!(bench.fails(JobFailure::Exception, "import os; os.environ['PATH']").await.ends_with("KeyError: 'PATH'\n"));
    bench.fails(JobFailure::Denied, &format!("open('/proc/{}/environ').read()", std::process::id())).await;
}

async fn other_jobs_are_out_of_reach(bench: Bench) {
    let (name, code) = named_processes();
    let (other, folder) =
        bench.hold(&format!("open('secret', 'w').close(); open('../tmp/secret', 'w').close()\n{code}")).await;
    // Under namespaces every job's folder has the same name, and the file is simply not in this one.
    let mounted = bench.pool.isolation() == Isolation::Namespaces;
    let expected = if mounted { JobFailure::Exception } else { JobFailure::Denied };
    bench.fails(expected, &format!("open('{folder}/secret')")).await;
    bench.fails(expected, &format!("open('{folder}/../tmp/secret')")).await;
    let pid = processes().into_iter().find(|process| process.2 == name).unwrap().0;
    bench.fails(JobFailure::Denied, &format!("open('/proc/{pid}/cwd/secret')")).await;
    bench.fails(expected, &format!("import os; os.kill({pid}, 9)")).await;
    assert_eq!(count_named(&name), 2);
    other.abort();
}

async fn the_status_cannot_be_forged(bench: Bench) {
    let code = r#"
import contextlib, os
open("outputs/out.txt", "w").close()
for descriptor in range(3, 256):
    with contextlib.suppress(OSError):
        os.fstat(descriptor)
        print("holds", descriptor)
print('{"event": "ended", "status": 0, "breach": null}')
with contextlib.suppress(PermissionError):
    os.kill(os.getppid(), 9)
raise ValueError"#;
    assert!(!bench.fails(JobFailure::Exception, code).await.contains("holds"));
    let status = bench.output("open('outputs/out.txt', 'w').write(open('/proc/self/status').read())").await;
    for line in ["CapPrm:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"] {
        assert!(status.contains(line), "{status}");
    }
    assert!(!status.contains("Uid:\t0\t"), "{status}");
}

async fn outputs_are_regular_files_within_the_cap(bench: Bench) {
    let folder = open_folder();
    let secret = folder.path().join("out.txt");
    fs::write(&secret, "private").unwrap();
    for make in [
        format!("os.symlink({secret:?}, 'outputs/out.txt')"),
        format!("os.rmdir('outputs'); os.symlink({:?}, 'outputs')", folder.path()),
        "os.mkdir('outputs/out.txt')".to_owned(),
        "os.mkfifo('outputs/out.txt')".to_owned(),
    ] {
        bench.fails(JobFailure::OutputNotAFile, &format!("import os\n{make}")).await;
    }
    assert!(secret.exists());
    assert!(bench.fails(JobFailure::OutputMissing, "open('outputs/other.txt', 'w')").await.contains("outputs/out.txt"));
    let sparse = "open('outputs/out.txt', 'w').truncate(2**20 + 1)";
    bench.fails_within(limits(|limits| limits.output_mb = 1), JobFailure::OutputTooLarge, sparse).await;
}

async fn memory_is_capped(bench: Bench) {
    let small = limits(|limits| limits.memory_mb = 200);
    let hog = "kept = [b'x' * 2**20 for _ in range(400)]";
    bench.fails_within(small, JobFailure::Memory, &format!("import time\n{hog}\ntime.sleep(300)")).await;
    let in_child = format!("import os, time\nif os.fork() == 0: {hog}\ntime.sleep(300)");
    bench.fails_within(small, JobFailure::Memory, &in_child).await;
    let modest = format!("import time\nkept = b'x' * 2**26\ntime.sleep(0.2)\n{NORMAL}");
    assert_eq!(bench.run(&bench.request(&modest, small).await).await.0.failure, None);
}

async fn processes_are_capped(bench: Bench) {
    let few = limits(|limits| limits.processes = 4);
    let forks = "import os, time\nfor _ in range(8):\n    if os.fork() == 0: time.sleep(300)";
    bench.fails_within(few, JobFailure::Processes, forks).await;
    let threads = "import threading, time\nfor _ in range(8): threading.Thread(target=time.sleep, args=[300]).start()";
    bench.fails_within(few, JobFailure::Processes, threads).await;
}

async fn disk_is_capped(bench: Bench) {
    for fill in [
        "open('big', 'wb').write(bytes(2**23))",
        "for n in range(8): open(f'part{n}', 'wb').write(bytes(2**20))",
        "kept = [tempfile.TemporaryFile() for _ in range(8)]\nfor file in kept: file.write(bytes(2**20))\ntime.sleep(300)",
    ] {
        let code = format!("import tempfile, time\n{fill}");
        bench.fails_within(limits(|limits| limits.disk_mb = 4), JobFailure::Disk, &code).await;
    }
}

async fn endless_logs_keep_both_ends(bench: Bench) {
    let brief = limits(|limits| (limits.log_kb, limits.cpu_seconds) = (4, 1));
    let log = bench.fails_within(brief, JobFailure::Cpu, "print('first')\nwhile True: print('more ' * 100)").await;
    assert!(log.len() <= 4096 && log.starts_with("first\n"), "{log}");
    let log =
        bench.fails_within(brief, JobFailure::Exception, "print('more ' * 10**5)\nraise ValueError('last')").await;
    assert!(log.len() <= 4096 && log.contains("Traceback") && log.ends_with("ValueError: last\n"), "{log}");
}

async fn time_is_capped(bench: Bench) {
    let deaf = "import signal, time\nfor name in 'TERM', 'XCPU', 'ALRM': signal.signal(signal.Signals['SIG' + name], signal.SIG_IGN)";
    let (spin, sleep) = (format!("{deaf}\nwhile True: pass"), format!("{deaf}\ntime.sleep(300)"));
    tokio::join!(
        bench.fails_within(limits(|limits| limits.cpu_seconds = 1), JobFailure::Cpu, &spin),
        bench.fails_within(limits(|limits| limits.wall_seconds = 1), JobFailure::WallTime, &sleep),
    );
}

async fn cancelling_kills_the_job(bench: Bench) {
    let (name, code) = named_processes();
    let (job, _) = bench.hold(&code).await;
    let pids: Vec<_> = processes().into_iter().filter(|process| process.2 == name).map(|process| process.0).collect();
    assert_eq!(pids.len(), 2);
    job.abort();
    until_gone(&pids).await;
    // A job that ends by itself takes its children with it, too.
    assert_eq!(bench.output(&format!("{code}\n{NORMAL}")).await, "HELLO");
    assert_eq!(count_named(&name), 0);
}

async fn malformed_requests_are_refused(bench: Bench) {
    let good = bench.request(NORMAL, JobLimits::default()).await;
    let mut bad = vec![
        JobRequest { outputs: vec!["a".into(), "a".into()], ..good.clone() },
        JobRequest { limits: limits(|limits| limits.disk_mb = 0), ..good.clone() },
    ];
    for name in ["", "..", "../a", "/a", "a\0", &"a".repeat(300)] {
        bad.push(JobRequest { outputs: vec![name.into()], ..good.clone() });
        bad.push(JobRequest { inputs: [(name.into(), good.code.clone())].into(), ..good.clone() });
    }
    for request in bad {
        assert_eq!(bench.run(&request).await.0.failure, Some(JobFailure::Refused), "{request:?}");
    }
    let stranger = bench.store.tenant(&"stranger".parse().unwrap());
    let error = bench.pool.run(&stranger, &good, |_| {}).await.unwrap_err();
    assert!(matches!(error.downcast_ref(), Some(assay_artifacts::Error::Missing(_))), "{error:#}");
}

async fn untrusted_code_is_refused(bench: Bench) {
    let request = JobRequest { trust: Trust::Untrusted, ..bench.request(NORMAL, JobLimits::default()).await };
    let (result, log) = bench.run(&request).await;
    assert_eq!(result.failure, Some(JobFailure::Refused));
    assert!(log.contains("Install bubblewrap"), "{log}");
}
