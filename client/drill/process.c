/* One run of the server command. */
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

#define SHOWN_OUTPUT_BYTES 2048
#define STATUS_CANNOT_RUN 127

/* In the child. Its own group keeps the terminal's Ctrl-C away from it. */
static _Noreturn void become_server(const process *p, const options *o)
{
    int output = p->output >= 0 ? p->output : STDERR_FILENO;
    int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    char port[16];

    (void)snprintf(port, sizeof port, "%d", p->port);
    (void)signal(SIGPIPE, SIG_DFL);
    if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && input >= 0 &&
        dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(output, STDERR_FILENO) >= 0 && setenv("PORT", port, 1) == 0)
        execvp(o->command[0], o->command);
    dprintf(output, "cannot run %s: %s\n", o->command[0], strerrordesc_np(errno));
    _exit(STATUS_CANNOT_RUN);
}

int process_start(process *p, const options *o, int port)
{
    *p = (process){.port = port, .output = -1};
    port_listeners(port, &p->before);

    /* A server that outlives its script becomes our child, so that its end can be seen. */
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return fail_errno(-errno, "cannot adopt the server's processes");
    if (!o->verbose && (p->output = open(P_tmpdir, O_TMPFILE | O_RDWR | O_APPEND | O_CLOEXEC,
                                         S_IRUSR | S_IWUSR)) < 0)
        return fail_errno(-errno, "cannot make a file in " P_tmpdir);

    pid_t pid = fork();
    if (pid == 0)
        become_server(p, o);
    if (pid < 0)
        return fail_errno(-errno, "cannot start the server");
    setpgid(pid, pid); /* the child may not have got that far */
    p->pid = pid;
    p->running = true;
    return 0;
}

static void reap(process *p, int flags)
{
    while (p->running) {
        int status;
        pid_t pid = waitpid(-p->pid, &status, flags);

        if (pid == 0)
            return;
        if (pid == p->pid)
            p->status = status;
        if (pid < 0 && errno == ECHILD) {
            p->running = false;
            p->ended_at = now();
        }
    }
}

void process_poll(process *p)
{
    reap(p, WNOHANG);
}

static bool holds_one_of(const process *p, const listeners *sockets)
{
    glob_t descriptors = {0};
    char pattern[32];
    struct stat file;
    bool holds = false;

    (void)snprintf(pattern, sizeof pattern, "/proc/%d/fd/*", (int)p->pid);
    if (glob(pattern, GLOB_NOSORT, NULL, &descriptors) == 0)
        for (size_t i = 0; !holds && i < descriptors.gl_pathc; i++)
            holds = stat(descriptors.gl_pathv[i], &file) == 0 && S_ISSOCK(file.st_mode) &&
                    listeners_have(sockets, file.st_ino);
    globfree(&descriptors);
    return holds;
}

bool process_listens(const process *p)
{
    listeners current;

    port_listeners(p->port, &current);
    for (size_t i = 0; i < current.count; i++)
        if (!listeners_have(&p->before, current.inodes[i]))
            return true;
    return current.count > 0 && holds_one_of(p, &current);
}

void process_signal(const process *p, int number)
{
    if (p->running)
        kill(-p->pid, number);
}

const char *process_ending(const process *p)
{
    static char text[32];

    if (WIFEXITED(p->status))
        (void)snprintf(text, sizeof text, "exit status %d", WEXITSTATUS(p->status));
    else if (sigabbrev_np(WTERMSIG(p->status)))
        (void)snprintf(text, sizeof text, "killed by SIG%s", sigabbrev_np(WTERMSIG(p->status)));
    else
        (void)snprintf(text, sizeof text, "killed by signal %d", WTERMSIG(p->status));
    return text;
}

void process_show_output(const process *p)
{
    char text[SHOWN_OUTPUT_BYTES + 1], *rest = NULL;
    off_t size = p->output < 0 ? 0 : lseek(p->output, 0, SEEK_END);

    if (size <= 0)
        return;
    ssize_t length = pread(p->output, text, SHOWN_OUTPUT_BYTES,
                           size > SHOWN_OUTPUT_BYTES ? size - SHOWN_OUTPUT_BYTES : 0);
    text[length < 0 ? 0 : length] = '\0';
    say("The server's last output:");
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        say("  %s", line);
}

void process_clear(process *p)
{
    process_signal(p, SIGKILL);
    reap(p, 0);
    if (p->port != 0 && p->output >= 0)
        close(p->output);
    *p = (process){0};
}
