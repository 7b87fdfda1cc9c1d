/* One run of the server command, with all the processes that it starts. */
#ifndef LULL_DRILL_PROCESS_H
#define LULL_DRILL_PROCESS_H

#include "options.h"
#include "port.h"

typedef struct {
    pid_t pid; /* and the id of its group; 0 if it was never started */
    int port;
    int output;       /* a file with all that it wrote, or -1 if that is passed through */
    listeners before; /* those that the port had before it started */
    bool running;     /* until the group's last process has ended */
    int status;       /* the command's own, as from waitpid() */
    double ended_at;
} process;

/* Starts the command with $PORT set. Call process_clear() afterwards, even on failure. */
int process_start(process *p, const options *o, int port);

/* Notices, without blocking, whether the processes have ended. */
void process_poll(process *p);

/* Whether it listens on its port, with a socket of its own or one that it was handed. */
bool process_listens(const process *p);

/* Signals the whole group, since the command may be a script that runs the server. */
void process_signal(const process *p, int number);

/* "exit status 0" or "killed by SIGKILL", in a buffer that the next call reuses. */
const char *process_ending(const process *p);

void process_show_output(const process *p);

/* Kills what is left, waits for it, and makes `p` ready for another start. */
void process_clear(process *p);

#endif
