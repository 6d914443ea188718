//! The system calls that a job may make, as a classic BPF program. Any other fails with `ENOSYS`.

use libc::*;

use crate::Isolation;

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xC000_00B7;

/// `kernel.py` puts the job's process id in place of this operand.
const OWN_PID: u32 = 0x7FFF_FFF1;
const F_SETOWN_EX: c_int = 15;
const SYS_FCHMODAT2: c_long = 452;

#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    // Files. Which ones is decided by the mount namespace, or by Landlock.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev, SYS_preadv2,
    SYS_pwritev2, SYS_lseek, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2, SYS_fstat, SYS_newfstatat,
    SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_getdents64, SYS_readlinkat, SYS_getcwd,
    SYS_chdir, SYS_fchdir, SYS_mkdirat, SYS_unlinkat, SYS_renameat2, SYS_linkat, SYS_symlinkat, SYS_mknodat,
    SYS_ftruncate, SYS_fsync, SYS_fdatasync, SYS_flock, SYS_umask, SYS_copy_file_range, SYS_readahead,
    // Memory.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore, SYS_membarrier,
    SYS_pkey_alloc, SYS_pkey_free, SYS_pkey_mprotect,
    // Threads and processes.
    SYS_execve, SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid, SYS_futex, SYS_set_robust_list, SYS_set_tid_address,
    SYS_rseq, SYS_sched_yield, SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler,
    SYS_sched_get_priority_max, SYS_sched_get_priority_min, SYS_getpriority, SYS_getcpu,
    // Signals, waiting and time.
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend, SYS_rt_sigtimedwait,
    SYS_sigaltstack, SYS_restart_syscall, SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait,
    SYS_eventfd2, SYS_timerfd_create, SYS_timerfd_settime, SYS_timerfd_gettime, SYS_nanosleep, SYS_clock_nanosleep,
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_getitimer, SYS_setitimer, SYS_times,
    // Socket pairs, the only sockets that a job can have.
    SYS_sendto, SYS_recvfrom, SYS_recvmsg, SYS_shutdown, SYS_getsockname, SYS_getpeername, SYS_getsockopt,
    // Facts.
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getsid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
    SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_getrusage, SYS_uname, SYS_sysinfo, SYS_getrandom, SYS_capget,
];

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const ALLOWED_HERE: &[c_long] = &[
    SYS_access, SYS_alarm, SYS_arch_prctl, SYS_creat, SYS_dup2, SYS_epoll_create, SYS_epoll_wait, SYS_eventfd,
    SYS_fadvise64, SYS_fork, SYS_getdents, SYS_getpgrp, SYS_getrlimit, SYS_link, SYS_lstat, SYS_mkdir, SYS_pause,
    SYS_pipe, SYS_poll, SYS_readlink, SYS_rename, SYS_renameat, SYS_rmdir, SYS_select, SYS_sendfile, SYS_stat,
    SYS_symlink, SYS_time, SYS_unlink, SYS_vfork,
];
/// renameat, sendfile, getrlimit and fadvise64, which `libc` does not name for every C library.
#[cfg(target_arch = "aarch64")]
const ALLOWED_HERE: &[c_long] = &[38, 71, 163, 223];

/// Landlock does not guard a file's mode or times, and `shutil.copy` sets them, so these succeed and do nothing.
const IGNORED: &[c_long] = &[SYS_fchmod, SYS_fchmodat, SYS_FCHMODAT2, SYS_utimensat];
#[cfg(target_arch = "x86_64")]
const IGNORED_HERE: &[c_long] = &[SYS_chmod];
#[cfg(target_arch = "aarch64")]
const IGNORED_HERE: &[c_long] = &[];

/// `shutil.copy2` carries on when extended attributes are unsupported.
const UNSUPPORTED: &[c_long] = &[SYS_listxattr, SYS_llistxattr, SYS_flistxattr];

/// These fail with `EPERM`, so that the job is reported as having reached outside. A job that cannot leave its
/// process group can be killed in one step.
#[rustfmt::skip]
const DENIED: &[c_long] = &[
    SYS_socket, SYS_connect, SYS_bind, SYS_listen, SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_mount,
    SYS_umount2, SYS_pivot_root, SYS_chroot, SYS_unshare, SYS_setns, SYS_setsid, SYS_setpgid, SYS_setuid, SYS_setgid,
    SYS_fchownat, SYS_setpriority, SYS_sched_setaffinity, SYS_bpf, SYS_keyctl,
];

/// Each system call that opens a file, and which of its arguments holds the flags.
#[cfg(target_arch = "x86_64")]
const OPENING: &[(c_long, u32)] = &[(SYS_openat, 2), (SYS_open, 1)];
#[cfg(target_arch = "aarch64")]
const OPENING: &[(c_long, u32)] = &[(SYS_openat, 2)];

const ALLOW: u32 = SECCOMP_RET_ALLOW;
const DENY: u32 = fail(EPERM);

const fn fail(errno: c_int) -> u32 {
    SECCOMP_RET_ERRNO | errno as u32
}

/// Each instruction is a `sock_filter` as one little-endian word.
pub(crate) fn filter(isolation: Isolation) -> Vec<u64> {
    // Landlock confines signals from its sixth version on.
    build(isolation == Isolation::Namespaces || landlock_version() >= 6)
}

fn build(signals_are_confined: bool) -> Vec<u64> {
    let mut program = Program(vec![load(4), jump_if(ARCHITECTURE, 1, 0), answer(SECCOMP_RET_KILL_PROCESS), load(0)]);
    program.always(&[ALLOWED, ALLOWED_HERE].concat(), ALLOW);
    program.always(&[IGNORED, IGNORED_HERE].concat(), fail(0));
    program.always(UNSUPPORTED, fail(EOPNOTSUPP));
    program.always(DENIED, DENY);

    let escapes = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID;
    program.by_argument(SYS_clone, 0, escapes | CLONE_NEWNET | CLONE_PARENT, &[0], ALLOW, DENY);
    // A datagram socket could send to any address, paired or not.
    program.by_argument(SYS_socketpair, 1, 0xF, &[SOCK_STREAM], ALLOW, DENY);
    program.by_argument(SYS_prlimit64, 0, !0, &[0], ALLOW, DENY);
    program.by_argument(SYS_prctl, 0, !0, &[PR_SET_NAME, PR_GET_NAME, PR_CAPBSET_READ], ALLOW, fail(EINVAL));
    let harmless = [TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX].map(|request| request as c_int);
    program.by_argument(SYS_ioctl, 1, !0, &harmless, ALLOW, fail(ENOTTY));
    // An owner gets signals, and a lease holds up whoever else opens the file.
    program.by_argument(SYS_fcntl, 1, !0, &[F_SETOWN, F_SETOWN_EX, F_SETLEASE], DENY, ALLOW);
    for &(call, flags) in OPENING {
        // Before its third version, Landlock lets a file that is opened without write access be truncated.
        program.by_argument(call, flags, O_ACCMODE | O_TRUNC, &[O_RDONLY | O_TRUNC, O_ACCMODE | O_TRUNC], DENY, ALLOW);
    }
    for call in [SYS_kill, SYS_tgkill] {
        let otherwise = if signals_are_confined { ALLOW } else { DENY };
        program.by_argument(call, 0, !0, &[0, OWN_PID as c_int], ALLOW, otherwise);
    }
    program.0.push(answer(fail(ENOSYS)));
    program.0
}

fn landlock_version() -> c_long {
    // SAFETY: with the version flag, the call reads no memory and creates nothing.
    unsafe { syscall(SYS_landlock_create_ruleset, std::ptr::null::<c_void>(), 0_usize, 1_usize) }
}

struct Program(Vec<u64>);

impl Program {
    fn always(&mut self, calls: &[c_long], action: u32) {
        self.0.extend(calls.iter().flat_map(|&call| [jump_if(call as u32, 0, 1), answer(action)]));
    }

    /// Looks at the lower half of the argument, which is all that the kernel reads of these.
    fn by_argument(&mut self, call: c_long, index: u32, mask: c_int, values: &[c_int], matched: u32, otherwise: u32) {
        let mut body = vec![load(16 + 8 * index), instruction(BPF_ALU | BPF_AND | BPF_K, 0, 0, mask as u32)];
        body.extend(values.iter().flat_map(|&value| [jump_if(value as u32, 0, 1), answer(matched)]));
        body.push(answer(otherwise));
        self.0.push(jump_if(call as u32, 0, body.len() as u8));
        self.0.extend(body);
    }
}

/// From `seccomp_data`: the call's number at 0, the architecture at 4, the arguments from 16.
fn load(offset: u32) -> u64 {
    instruction(BPF_LD | BPF_W | BPF_ABS, 0, 0, offset)
}

fn jump_if(value: u32, equal: u8, different: u8) -> u64 {
    instruction(BPF_JMP | BPF_JEQ | BPF_K, equal, different, value)
}

fn answer(action: u32) -> u64 {
    instruction(BPF_RET | BPF_K, 0, 0, action)
}

fn instruction(code: u32, if_true: u8, if_false: u8, operand: u32) -> u64 {
    u64::from(code) | u64::from(if_true) << 16 | u64::from(if_false) << 24 | u64::from(operand) << 32
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Interprets the program, to reach the cases that this machine's kernel and architecture do not.
    fn decide(program: &[u64], architecture: u32, call: c_long, first_argument: u32) -> u32 {
        let data = [call as u32, architecture, 0, 0, first_argument];
        let (mut next, mut value) = (0, 0);
        loop {
            let word = program[next];
            let (operand, if_true, if_false) = ((word >> 32) as u32, (word >> 16) as u8, (word >> 24) as u8);
            next += 1;
            match word as u32 & 7 {
                BPF_LD => value = data[operand as usize / 4],
                BPF_ALU => value &= operand,
                BPF_JMP => next += usize::from(if value == operand { if_true } else { if_false }),
                _ => return operand,
            }
        }
    }

    #[test]
    fn under_an_older_landlock_a_job_signals_only_itself() {
        let kill = |target| decide(&build(false), ARCHITECTURE, SYS_kill, target);
        assert_eq!([0, OWN_PID, 1234, u32::MAX].map(kill), [ALLOW, ALLOW, DENY, DENY]);
        assert_eq!(decide(&build(true), ARCHITECTURE, SYS_kill, 1234), ALLOW);
    }

    #[test]
    fn what_is_not_listed_is_not_allowed() {
        let program = build(true);
        const X32: c_long = 0x4000_0000;
        for call in [SYS_io_uring_setup, SYS_clone3, SYS_openat2, SYS_memfd_create, SYS_read | X32] {
            assert_eq!(decide(&program, ARCHITECTURE, call, 0), fail(ENOSYS));
        }
        assert_eq!(decide(&program, ARCHITECTURE, SYS_clone, CLONE_NEWUSER as u32), DENY);
        assert_eq!(decide(&program, ARCHITECTURE + 1, SYS_read, 0), SECCOMP_RET_KILL_PROCESS);
    }
}
