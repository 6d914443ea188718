//! The pool's queue, its warm parents, and what it leaves behind.

use super::*;

#[tokio::test]
async fn jobs_beyond_the_slots_wait_their_turn_and_shutdown_leaves_nothing() {
    let cache = open_folder();
    let pool = start(Isolation::Landlock, |options| (options.slots, options.cache) = (1, cache.path().to_owned()));
    let bench = Bench::new(&pool);
    let lines = Mutex::new(Vec::new());
    let request = bench.request(&format!("print('in')\n{NORMAL}\nprint('out')"), JobLimits::default()).await;
    let run = async |number: u8| {
        let on_log = |line: &str| lines.lock().unwrap().push(format!("{number} {line}"));
        assert_eq!(pool.run(&bench.artifacts, &request, on_log).await.unwrap().failure, None);
    };
    tokio::join!(biased; run(1), run(2), run(3));
    assert_eq!(*lines.lock().unwrap(), ["1 in", "1 out", "2 in", "2 out", "3 in", "3 out"]);

    let (cancelled, first_folder) = bench.hold(&named_processes().1).await;
    cancelled.abort();
    let (running, second_folder) = bench.hold(&named_processes().1).await;
    assert!(!Path::new(&first_folder).exists() && Path::new(&second_folder).exists());

    let pids = with_descendants(pool.warm_parents()[0].1);
    let (queued, ()) = tokio::join!(biased; pool.run(&bench.artifacts, &request, |_| {}), pool.shutdown());
    assert!(queued.is_err() && running.await.unwrap().is_err());
    assert_eq!(fs::read_dir(cache.path().join("pools")).unwrap().count(), 0);
    until_gone(&pids).await;
}

#[tokio::test]
async fn parents_in_namespaces_are_replaced_when_dead_and_evicted_when_idle() {
    let pool = start(Isolation::Namespaces, |options| options.parents = 1);
    let bench = Bench::new(&pool);
    let tenants = || pool.warm_parents().into_iter().map(|(tenant, _)| tenant.to_string()).collect::<Vec<_>>();
    assert_eq!(bench.output(NORMAL).await, "HELLO");
    let first = with_descendants(pool.warm_parents()[0].1);
    kill_process(Pid::from_raw(first[0] as i32).unwrap(), Signal::KILL).unwrap();
    until_gone(&first).await;

    let (busy, _) = bench.hold("print('started')").await;
    pool.warm(&"second".parse().unwrap());
    let second = with_descendants(pool.warm_parents()[1].1);
    pool.warm(&"third".parse().unwrap());
    assert_eq!(tenants(), ["local", "third"]);
    until_gone(&second).await;
    assert!(!busy.is_finished());
    pool.shutdown().await;
}

/// Runs itself again as the command that is killed.
#[tokio::test]
async fn nothing_outlives_a_killed_command_in_namespaces_or_out() {
    const VICTIM: &str = "ASSAY_TEST_VICTIM_CACHE";
    const ISOLATIONS: [Isolation; 3] = [Isolation::Namespaces, Isolation::Landlock, Isolation::None];
    if let Some(cache) = std::env::var_os(VICTIM) {
        let benches =
            ISOLATIONS.map(|isolation| Bench::new(&start(isolation, |options| options.cache = (&cache).into())));
        benches.iter().for_each(|bench| bench.pool.warm(&TenantId::local()));
        for bench in &benches {
            bench.hold(&named_processes().1).await;
        }
        // These are still importing when the end comes.
        benches.iter().for_each(|bench| bench.pool.warm(&"late".parse().unwrap()));
        println!("\nrunning");
        // Returns only if the test that started this one has died.
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }
    let cache = open_folder();
    let mut victim = Command::new(std::env::current_exe().unwrap())
        .args(["nothing_outlives_a_killed_command_in_namespaces_or_out", "--nocapture"])
        .envs([(VICTIM, cache.path()), ("TMPDIR", cache.path())])
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    assert!(BufReader::new(victim.stdout.take().unwrap()).lines().any(|line| line.unwrap() == "running"));
    let pids = with_descendants(victim.id());
    let group = |pid: u32| rustix::process::getpgid(Pid::from_raw(pid as i32)).ok();
    assert!(
        pids.len() > 15 && pids[1..].iter().all(|&pid| group(pid) != group(victim.id())),
        "Ctrl-C would reach them"
    );
    victim.kill().unwrap();
    victim.wait().unwrap();
    until_gone(&pids).await;

    let left = || fs::read_dir(cache.path().join("pools")).unwrap().count();
    assert_eq!(left(), 3);
    start(Isolation::None, |options| options.cache = cache.path().to_owned()).shutdown().await;
    assert_eq!(left(), 0);
}
