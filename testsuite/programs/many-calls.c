/* Makes over 200 different system calls, for comparing tracers.  It works in a folder of its own,
 * and gives each call that would change the machine an argument that the kernel refuses. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

/* Arguments that are left out are 0. */
#define CALL(...) CALL_WITH(__VA_ARGS__, 0L, 0L, 0L, 0L, 0L, 0L)
#define CALL_WITH(name, ...) syscall(SYS_##name, __VA_ARGS__)

/* Where the processor is too new to have such a call, the C library makes its successor. */
#ifdef SYS_open
#define OLD CALL
#define FORK CALL(fork)
#else
#define FORK CALL(clone, (long)SIGCHLD)
#define OLD(...) OLD_WITH(__VA_ARGS__, 0L, 0L, 0L, 0L)
#define OLD_WITH(name, ...) (successor = (void *)name, successor(__VA_ARGS__))
static int (*volatile successor)();
#endif

#define BAD (-1L)
#define PAGE 4096L

static long room[1024], zeros[64];
static struct iovec vector = { room, 8 };
static const struct timespec brief = { 0, 1000 };

static void descriptors(void)
{
	long fd = OLD(open, "file", O_RDWR | O_CREAT | O_TRUNC, 0640);
	int ends[2], more[2];

	CALL(write, fd, "some text\n", 10L);
	CALL(pwrite64, fd, "more", 4L, 10L);
	CALL(lseek, fd, -4L, SEEK_END);
	CALL(read, fd, room, 2L);
	CALL(pread64, fd, room, 4L, 1L);
	CALL(readv, fd, &vector, 1L);
	CALL(writev, fd, &vector, 1L);
	CALL(preadv, fd, &vector, 1L, 2L);
	CALL(pwritev, fd, &vector, 1L, 3L);
	CALL(preadv2, fd, &vector, 1L, 2L, 0L, RWF_HIPRI);
	CALL(pwritev2, fd, &vector, 1L, 3L, 0L, RWF_DSYNC | RWF_APPEND);
	CALL(ioctl, fd, 0x541bL, room);
	CALL(fcntl, fd, F_SETFD, 1L);
	CALL(flock, fd, LOCK_EX | LOCK_NB);
	CALL(dup, fd);
	OLD(dup2, fd, 100);
	CALL(dup3, fd, 101, O_CLOEXEC);
	CALL(close, 100);
	CALL(close_range, 101, 102, 0);
	OLD(pipe, ends);
	CALL(pipe2, more, O_NONBLOCK | O_CLOEXEC);
	CALL(vmsplice, ends[1], &vector, 1L, SPLICE_F_NONBLOCK);
	CALL(tee, ends[0], more[1], 4L, SPLICE_F_NONBLOCK);
	CALL(splice, ends[0], NULL, more[1], NULL, 4L, SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
	CALL(sendfile, ends[1], fd, NULL, 2L);
	CALL(copy_file_range, fd, NULL, BAD, NULL, 2L);
	CALL(fsync, fd);
	CALL(fdatasync, fd);
	CALL(syncfs, fd);
	CALL(sync_file_range, fd, 0L, 10L, SYNC_FILE_RANGE_WRITE);
	CALL(ftruncate, fd, 5000000000L);
	CALL(fallocate, fd, FALLOC_FL_KEEP_SIZE, 0L, PAGE);
	CALL(fadvise64, fd, 0L, PAGE, POSIX_FADV_RANDOM);
	CALL(readahead, fd, 0L, PAGE);
	CALL(fstat, fd, room);
	CALL(fstatfs, fd, room);
	CALL(fchmod, fd, 0600);
	CALL(fchown, fd, -1, 0);
	CALL(fsetxattr, fd, "user.f", "v", 1L, XATTR_CREATE);
	CALL(fgetxattr, fd, "user.f", room, 8L);
	CALL(flistxattr, fd, room, 64L);
	CALL(fremovexattr, fd, "user.f");
}

static void paths(void)
{
	long here = CALL(openat, AT_FDCWD, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	CALL(openat2, AT_FDCWD, "file", zeros, 24L);
	OLD(creat, "made", 0644);
	OLD(access, "file", R_OK | W_OK);
	CALL(faccessat, AT_FDCWD, "none", F_OK);
	CALL(faccessat2, AT_FDCWD, "file", X_OK, AT_EACCESS);
	CALL(truncate, "file", 3L);
	CALL(getcwd, room, 200L);
	CALL(chdir, ".");
	CALL(fchdir, here);
	CALL(chroot, "none");
	OLD(rename, "made", "a");
	CALL(renameat, AT_FDCWD, "a", here, "b");
	CALL(renameat2, AT_FDCWD, "b", AT_FDCWD, "file", 1);
	OLD(mkdir, "folder", 0755);
	CALL(mkdirat, here, "other", 0700);
	OLD(mknod, "fifo", S_IFIFO | 0600);
	CALL(mknodat, here, "fifo", S_IFREG | 0644);
	OLD(link, "b", "c");
	CALL(linkat, here, "b", here, "c", AT_SYMLINK_FOLLOW);
	OLD(symlink, "file", "link");
	CALL(symlinkat, "file", AT_FDCWD, "link");
	OLD(readlink, "link", room, 64);
	CALL(readlinkat, here, "link", room, 64);
#ifdef SYS_getdents
	CALL(getdents, here, room, 64);
#endif
	CALL(getdents64, here, room, 1024);
	OLD(stat, "file", room);
	OLD(lstat, "link", room);
	CALL(newfstatat, here, "link", room, AT_SYMLINK_NOFOLLOW);
	CALL(statx, here, "file", AT_STATX_DONT_SYNC, STATX_SIZE | STATX_INO, room);
	CALL(statfs, ".", room);
	OLD(chmod, "file", 04755);
	CALL(fchmodat, AT_FDCWD, "file", 0644);
	OLD(chown, "file", 0, -1);
	OLD(lchown, "link", 0, 0);
	CALL(fchownat, AT_FDCWD, "link", 0, 0, AT_SYMLINK_NOFOLLOW);
	CALL(umask, 027);
	OLD(utime, "file", NULL);
	OLD(utimes, "file", NULL);
	OLD(futimesat, here, "file", NULL);
	CALL(utimensat, here, "link", NULL, AT_SYMLINK_NOFOLLOW);
	CALL(setxattr, "file", "user.a", "text", 4L, XATTR_CREATE);
	CALL(lsetxattr, "file", "user.a", "new", 3L, XATTR_REPLACE);
	CALL(getxattr, "file", "user.a", room, 8L);
	CALL(lgetxattr, "file", "user.a", room, 8L);
	CALL(listxattr, "file", room, 64L);
	CALL(llistxattr, "file", room, 64L);
	CALL(removexattr, "file", "user.a");
	CALL(lremovexattr, "file", "user.a");
	CALL(name_to_handle_at, here, "none", zeros, room, AT_SYMLINK_FOLLOW);
	OLD(rmdir, "folder");
	CALL(unlinkat, AT_FDCWD, "other", AT_REMOVEDIR);
	for (const char *const *name = (const char *[]){ "file", "b", "c", "fifo", "link", NULL };
	     *name; name++)
		OLD(unlink, *name);
}

static void refused(void)
{
	CALL(mount, "none", "none", "tmpfs", (long)(MS_RDONLY | MS_NOSUID), "size=1m");
	CALL(umount2, "none", MNT_DETACH);
	CALL(pivot_root, "none", "none/old");
	CALL(swapon, "none");
	CALL(swapoff, "none");
	CALL(acct, "none");
	CALL(open_tree, AT_FDCWD, "none");
	CALL(fsopen, "none");
	CALL(fspick, AT_FDCWD, "none");
	CALL(fsmount, BAD);
	CALL(finit_module, BAD, "a=1");
	CALL(delete_module, "no_such_module", O_NONBLOCK);
	CALL(sethostname, NULL, BAD);
	CALL(setdomainname, NULL, BAD);
	CALL(clock_settime, CLOCK_MONOTONIC, &brief);
	CALL(setns, BAD, CLONE_NEWNET);
	CALL(ptrace, (long)PTRACE_CONT, BAD);
	CALL(execve, "none", (const char *[]){ "none", "-l", NULL }, zeros);
	CALL(execveat, AT_FDCWD, "none", zeros, zeros, AT_SYMLINK_NOFOLLOW);
	CALL(clone3, NULL);
	CALL(io_uring_enter, BAD);
	CALL(pidfd_getfd, BAD, 1);
	CALL(process_mrelease, BAD);
}

static void events(void)
{
	long poller = CALL(epoll_create1, EPOLL_CLOEXEC), counter = OLD(eventfd, 1), context = 0;
	long watcher = CALL(inotify_init1, IN_NONBLOCK);
	struct pollfd polled = { .fd = (int)counter, .events = POLLIN };

	OLD(epoll_create, 1);
	CALL(eventfd2, 2, EFD_SEMAPHORE | EFD_CLOEXEC);
	CALL(epoll_ctl, poller, EPOLL_CTL_ADD, counter, &(struct epoll_event){ .events = EPOLLIN });
	OLD(epoll_wait, poller, room, 4, 10);
	CALL(epoll_pwait, poller, room, 4, 10, NULL, 8L);
	CALL(epoll_pwait2, poller, room, 4, &brief, NULL, 8L);
	OLD(poll, &polled, 1, 10);
	CALL(ppoll, &polled, 1, NULL, NULL, 8L);
	OLD(select, 0, NULL, NULL, NULL, zeros);
	CALL(pselect6, 0, NULL, NULL, NULL, zeros);
	OLD(inotify_init);
	CALL(inotify_rm_watch, watcher, CALL(inotify_add_watch, watcher, ".", IN_OPEN | IN_CREATE));
	CALL(io_setup, 1, &context);
	CALL(io_submit, context);
	CALL(io_getevents, context, 0L, 1L, room, &brief);
	CALL(io_destroy, context);
}

static void memory(void)
{
	long area = CALL(mmap, NULL, 2 * PAGE, (long)(PROT_READ | PROT_WRITE),
			 (long)(MAP_PRIVATE | MAP_ANONYMOUS), BAD);

	CALL(mprotect, area, PAGE, (long)PROT_READ);
	CALL(pkey_mprotect, area, PAGE, (long)(PROT_READ | PROT_WRITE), BAD);
	CALL(msync, area, PAGE, MS_SYNC);
	CALL(mincore, area, PAGE, room);
	CALL(madvise, area, PAGE, MADV_DONTNEED);
	CALL(mlock, area, PAGE);
	CALL(mlock2, area, PAGE, MLOCK_ONFAULT);
	CALL(munlock, area, PAGE);
	CALL(mlockall, MCL_FUTURE);
	CALL(munlockall);
	CALL(mbind, area, PAGE);
	CALL(set_mempolicy, 0);
	CALL(get_mempolicy, room);
	CALL(munmap, CALL(mremap, area, PAGE, 3 * PAGE, (long)MREMAP_MAYMOVE), PAGE);
	CALL(memfd_create, "memory", MFD_CLOEXEC);
	CALL(membarrier, 0);
	CALL(process_vm_readv, getpid(), &vector, 1L, &vector, 1L);
	CALL(process_vm_writev, getpid(), &vector, 1L, &vector, 1L);
}

static void sockets(void)
{
	struct sockaddr_un name = { AF_UNIX, "socket" };
	struct mmsghdr message = { .msg_hdr = { .msg_iov = &vector, .msg_iovlen = 1 } };
	long server = CALL(socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK);
	long client = CALL(socket, AF_UNIX, SOCK_STREAM), accepted;
	int length = 64, ends[2];

	CALL(bind, server, &name, sizeof(name));
	CALL(listen, server, 5);
	CALL(connect, client, &name, sizeof(name));
	accepted = CALL(accept4, server, NULL, NULL, SOCK_CLOEXEC);
	CALL(accept, server);
	CALL(getsockname, server, room, &length);
	CALL(getpeername, client, room, &length);
	CALL(sendto, client, "ping", 4L, MSG_NOSIGNAL);
	CALL(recvfrom, accepted, room, 4L, MSG_DONTWAIT | MSG_PEEK);
	CALL(sendmsg, client, &message, MSG_DONTWAIT);
	CALL(recvmsg, accepted, &message, MSG_DONTWAIT);
	CALL(sendmmsg, client, &message, 1, MSG_DONTWAIT);
	CALL(recvmmsg, accepted, &message, 1, MSG_DONTWAIT);
	CALL(shutdown, client, SHUT_WR);
	CALL(getsockopt, client, SOL_SOCKET, SO_TYPE, room, &length);
	CALL(setsockopt, CALL(socket, AF_INET, SOCK_STREAM, IPPROTO_TCP), SOL_TCP, TCP_NODELAY,
	     &length, 4);
	CALL(socketpair, AF_UNIX, SOCK_DGRAM, 0, ends);
	OLD(unlink, "socket");
}

static void processes(void)
{
	long self = CALL(getpid), child = FORK;

	if (!child)
		_exit(0);
	CALL(wait4, child, room, WUNTRACED);
	child = CALL(clone, (long)(CLONE_FS | SIGCHLD));
	if (!child)
		_exit(0);
	CALL(waitid, P_PID, child, room, WEXITED);
	CALL(getppid);
	CALL(gettid);
	CALL(setpgid, 0, CALL(getpgid, 0));
	OLD(getpgrp);
	CALL(getsid, 0);
	CALL(prctl, PR_GET_DUMPABLE);
	CALL(personality, 0xffffffffL);
	CALL(unshare, (long)CLONE_FILES);
	CALL(kcmp, self, self, 1);
	CALL(pidfd_send_signal, CALL(pidfd_open, self), SIGWINCH);
	CALL(getrlimit, RLIMIT_NOFILE, room);
	CALL(setrlimit, RLIMIT_CORE, zeros);
	CALL(getrusage, RUSAGE_SELF, room);
	CALL(times, room);
	CALL(setuid, CALL(getuid));
	CALL(setgid, CALL(getgid));
	CALL(setreuid, -1, CALL(geteuid));
	CALL(setregid, -1, CALL(getegid));
	CALL(setresuid, -1, -1, -1);
	CALL(setresgid, -1, -1, -1);
	CALL(getresuid, room, room + 1, room + 2);
	CALL(getresgid, room, room + 1, room + 2);
	CALL(setfsuid, -1);
	CALL(setfsgid, -1);
	CALL(getgroups, 64, room);
	CALL(setgroups, 0);
	CALL(capget, NULL);
	CALL(capset, NULL);
	CALL(uname, room);
	CALL(sysinfo, room);
	CALL(getrandom, room, 8L, GRND_NONBLOCK);
}

static void scheduling(void)
{
	CALL(sched_yield);
	CALL(sched_setparam, 0, zeros);
	CALL(sched_getparam, 0, room);
	CALL(sched_setscheduler, 0, SCHED_BATCH, zeros);
	CALL(sched_getscheduler, 0);
	CALL(sched_get_priority_max, SCHED_FIFO);
	CALL(sched_get_priority_min, SCHED_RR);
	CALL(sched_rr_get_interval, 0, room);
	CALL(sched_getaffinity, 0, 128, room);
	CALL(sched_setaffinity, 0, 128, room);
	CALL(sched_getattr, 0, room, 48);
	CALL(sched_setattr, 0, room);
	CALL(getpriority, PRIO_PROCESS);
	CALL(setpriority, PRIO_PROCESS, 0, 1);
	CALL(ioprio_get, 1);
	CALL(ioprio_set, 1, 0, 2 << 13 | 4);
	CALL(getcpu, room);
	CALL(futex, zeros, FUTEX_WAKE_PRIVATE, 1);
	CALL(futex, zeros, FUTEX_WAIT, 0, &brief);
	CALL(get_robust_list, 0, room, room + 1);
}

static void signals(void)
{
	long self = getpid(), mask = 1L << (SIGUSR1 - 1) | 1L << (SIGUSR2 - 1);

	CALL(rt_sigprocmask, SIG_BLOCK, &mask, NULL, 8L);
	CALL(rt_sigaction, SIGHUP, zeros, NULL, 8L);
	CALL(kill, self, SIGUSR1);
	CALL(tkill, self, SIGUSR2);
	CALL(tgkill, self, self, SIGUSR2);
	CALL(rt_sigqueueinfo, self, SIGUSR1, zeros);
	CALL(rt_tgsigqueueinfo, self, self, SIGUSR1, zeros);
	CALL(rt_sigpending, room, 8L);
	CALL(rt_sigtimedwait, &mask, room, &brief, 8L);
	CALL(sigaltstack, NULL, room);
	OLD(signalfd, BAD, &mask, 8L);
	CALL(signalfd4, BAD, &mask, 8L, O_CLOEXEC);
}

static void clocks(void)
{
	long fd = CALL(timerfd_create, CLOCK_BOOTTIME, TFD_NONBLOCK);
	int timer;

	OLD(time, NULL);
	CALL(gettimeofday, room);
	CALL(adjtimex, NULL);
	CALL(clock_adjtime, CLOCK_REALTIME, NULL);
	CALL(nanosleep, &brief);
	CALL(clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &brief);
	CALL(clock_gettime, CLOCK_MONOTONIC_RAW, room);
	CALL(clock_getres, CLOCK_REALTIME, room);
	OLD(alarm, 0);
	CALL(getitimer, ITIMER_PROF, room);
	CALL(setitimer, ITIMER_VIRTUAL, zeros);
	CALL(timer_create, CLOCK_MONOTONIC, NULL, &timer);
	CALL(timer_settime, timer, 0, zeros);
	CALL(timer_gettime, timer, room);
	CALL(timer_getoverrun, timer);
	CALL(timer_delete, timer);
	CALL(timerfd_settime, fd, TFD_TIMER_ABSTIME, zeros);
	CALL(timerfd_gettime, fd, room);
}

static void ipc(void)
{
	long segment = CALL(shmget, IPC_PRIVATE, PAGE, IPC_CREAT | 0600);
	long set = CALL(semget, IPC_PRIVATE, 1, IPC_CREAT | 0600);
	long queue = CALL(msgget, IPC_PRIVATE, IPC_CREAT | IPC_EXCL | 0600);

	CALL(shmdt, CALL(shmat, segment, NULL, SHM_RDONLY));
	CALL(shmctl, segment, IPC_RMID);
	CALL(semop, set, zeros, 1);
	CALL(semtimedop, set, zeros, 1, &brief);
	CALL(semctl, set, 0, GETVAL);
	CALL(semctl, set, 0, IPC_RMID);
	CALL(msgsnd, queue, (long[]){ 1, 2 }, 8L, IPC_NOWAIT);
	CALL(msgrcv, queue, room, 8L, -1L, IPC_NOWAIT | MSG_NOERROR);
	CALL(msgctl, queue, IPC_RMID);
	queue = CALL(mq_open, "many-calls", O_RDWR | O_CREAT | O_NONBLOCK, 0600);
	CALL(mq_timedsend, queue, "note", 4L, 1);
	CALL(mq_timedreceive, queue, room, sizeof(room));
	CALL(mq_notify, queue);
	CALL(mq_getsetattr, queue, NULL, room);
	CALL(mq_unlink, "many-calls");
}

int main(void)
{
	char folder[] = "/tmp/many-calls-XXXXXX";

	if (!mkdtemp(folder) || chdir(folder))
		return 1;
	descriptors();
	paths();
	refused();
	events();
	memory();
	sockets();
	processes();
	scheduling();
	signals();
	clocks();
	ipc();
	return rmdir(folder) != 0;
}
