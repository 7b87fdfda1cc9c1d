/* What ties a server to its host: inherited sockets, the handoff, systemd and the admin port. */
#include "server/deploy.h"

#include <errno.h>
#include <lull/deploy.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "net/socket.h"
#include "server/admin.h"
#include "server/handoff.h"
#include "server/systemd.h"

struct lull__deploy {
    lull_server *server;
    lull_executor *loop;
    bool reuse_port;
    lull__handoff *handoff; /* or NULL */
    lull__admin *admin;     /* or NULL */
    bool replaced;
};

int lull__deploy_new(lull__deploy **ret, lull_server *server, lull_executor *loop, bool reuse_port)
{
    lull__deploy *deploy = malloc(sizeof *deploy);
    if (!deploy)
        return -ENOMEM;
    *deploy = (lull__deploy){.server = server, .loop = loop, .reuse_port = reuse_port};
    *ret = deploy;
    return 0;
}

int lull__deploy_bind(lull__deploy *deploy, const lull__address *address)
{
    int fd = deploy->handoff ? lull__handoff_take(deploy->handoff, address) : -ENOENT;
    if (fd < 0)
        fd = lull__systemd_take(address);
    return fd >= 0 ? fd : lull__socket_bind(address, deploy->reuse_port);
}

static int check_set_up(lull_server *server, const char *text)
{
    if (!server || !text || !*text)
        return -EINVAL;
    return lull_server_phase(server) == LULL_PHASE_NEW ? 0 : -EBUSY;
}

int lull_server_use_handoff(lull_server *server, const char *path)
{
    int r = check_set_up(server, path);
    if (r < 0)
        return r;
    lull__deploy *deploy = lull__server_deploy(server);
    if (deploy->handoff || deploy->admin || lull__server_listener_fd(server, 0) >= 0)
        return lull__log_errno(-EALREADY, "the handoff is set up once, and before listening");
    return lull__handoff_new(&deploy->handoff, path);
}

int lull_server_listen_admin(lull_server *server, const char *address)
{
    int r = check_set_up(server, address);
    if (r < 0)
        return r;
    lull__deploy *deploy = lull__server_deploy(server);
    if (deploy->admin)
        return lull__log_errno(-EALREADY, "a server has only one admin port");

    lull__address bound;
    lull__reason reason;
    r = lull__address_resolve(&bound, 1, address, &reason);
    if (r < 0) {
        lull__log(LULL_LOG_ERROR, "cannot open the admin port: %s", reason.text);
        return r;
    }
    int fd = lull__deploy_bind(deploy, &bound);
    r = fd < 0 ? fd : lull__socket_local_address(fd, &bound);
    if (r >= 0)
        r = lull__admin_new(&deploy->admin, server, fd);
    if (r < 0 && fd >= 0)
        lull__socket_close(fd);
    if (r < 0)
        return lull__log_errno(r, "cannot open the admin port %s", address);
    return lull__address_port(&bound);
}

static void list_sockets(void *arg, lull__socket_set *sockets)
{
    const lull__deploy *deploy = arg;
    int fd = deploy->admin ? lull__admin_fd(deploy->admin) : -1;
    if (fd >= 0)
        sockets->fds[sockets->count++] = fd;
    for (size_t i = 0; sockets->count < LULL__COUNT(sockets->fds); i++) {
        fd = lull__server_listener_fd(deploy->server, i);
        if (fd < 0)
            return;
        sockets->fds[sockets->count++] = fd;
    }
}

static bool names_every_listener(const lull__handoff_message *started, lull_server *server)
{
    for (size_t i = 0;; i++) {
        int fd = lull__server_listener_fd(server, i);
        if (fd < 0 || !lull__handoff_names(started, fd))
            return fd < 0;
    }
}

static void on_replaced(void *arg, const lull__handoff_message *started)
{
    lull__deploy *deploy = arg;
    deploy->replaced = true;
    if (deploy->admin && lull__handoff_names(started, lull__admin_fd(deploy->admin)))
        lull__admin_hand_over(deploy->admin);
    if (names_every_listener(started, deploy->server)) {
        lull__log(LULL_LOG_INFO, "a successor has taken over the listeners");
        lull__server_hand_over(deploy->server);
    } else {
        /* Clients of the addresses that it left need the time of a whole drain to move. */
        lull__log(LULL_LOG_INFO, "a successor has started, on other addresses");
        lull_server_drain(deploy->server, lull_ns(0));
    }
}

int lull__deploy_start(lull__deploy *deploy)
{
    static const lull__handoff_callbacks callbacks = {list_sockets, on_replaced};
    int r = deploy->handoff ? lull__handoff_start(deploy->handoff, deploy->loop, &callbacks, deploy)
                            : 0;
    if (r < 0 || !deploy->admin)
        return r;
    r = lull__admin_start(deploy->admin, deploy->loop);
    if (r < 0 && deploy->handoff)
        lull__handoff_stop(deploy->handoff);
    return r < 0 ? lull__log_errno(r, "cannot open the admin port") : 0;
}

static void announce(lull__deploy *deploy)
{
    if (!deploy->handoff) {
        lull__systemd_notify("READY=1");
        return;
    }
    /* systemd hears first, or it would take the predecessor's exit for the end of the service. */
    char state[64];
    snprintf(state, sizeof state, "MAINPID=%d\nREADY=1", (int)getpid());
    lull__systemd_notify(state);
    lull__handoff_take_over(deploy->handoff);
}

void lull__deploy_enter(lull__deploy *deploy, lull_phase phase)
{
    if (phase == LULL_PHASE_SERVING)
        announce(deploy);
    if (phase == LULL_PHASE_WITHDRAW && !deploy->replaced)
        lull__systemd_notify("STOPPING=1");
    if (phase == LULL_PHASE_WITHDRAW && deploy->admin)
        lull__admin_steer_away(deploy->admin);
    if (phase == LULL_PHASE_TERMINATED && deploy->admin)
        lull__admin_stop(deploy->admin);
    if (phase == LULL_PHASE_TERMINATED && deploy->handoff)
        lull__handoff_stop(deploy->handoff);
}

void lull__deploy_free(lull__deploy *deploy)
{
    if (!deploy)
        return;
    lull__handoff_free(deploy->handoff);
    lull__admin_free(deploy->admin);
    free(deploy);
}
