#include "net/listener.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/unit/net/link.h"

typedef struct {
    lull__listener *listener;
    atomic_int accepted, refused;
} member;

static lull_executor *loop;
static sem_t arrivals, finished;
static void (*step)(member *);

static void on_accept(void *arg, int fd, const lull__address *peer)
{
    (void)peer;
    member *self = arg;
    self->accepted += fd >= 0;
    self->refused += fd == -EMFILE;
    lull__socket_close(fd);
    sem_post(&arrivals);
}

static void run_step(void *arg, int status)
{
    (void)status;
    step(arg);
    sem_post(&finished);
}

static void on_loop(void (*what)(member *), member *who)
{
    step = what;
    ck_assert_int_eq(lull_executor_submit(loop, run_step, who), 0);
    sem_wait(&finished);
}

static void start(member *self)
{
    ck_assert_int_eq(lull__listener_start(self->listener, loop, on_accept, self), 0);
}

static void steer_away(member *self)
{
    lull__listener_steer_away(self->listener);
}

static void leave(member *self)
{
    lull__listener_sweep(self->listener);
    lull__listener_free(self->listener);
}

static void start_and_leave(member *self)
{
    start(self);
    leave(self);
}

/* Listens on `address`, and gives it the port that the kernel chose. */
static void open_member(member *self, lull__address *address, bool reuse_port)
{
    if (!loop) {
        ck_assert_int_eq(lull_loop_new(&loop), 0);
        sem_init(&arrivals, 0, 0);
        sem_init(&finished, 0, 0);
    }
    *self = (member){0};
    ck_assert_int_eq(lull__listener_new(&self->listener, lull__socket_bind(address, reuse_port)),
                     0);
    ck_assert_int_eq(lull__listener_listen(self->listener), 0);
    *address = *lull__listener_address(self->listener);
}

static void join(member *self, lull__address *address)
{
    open_member(self, address, true);
    on_loop(start, self);
}

static void stop_loop(void)
{
    ck_assert_int_eq(lull_executor_shutdown_gracefully(loop, lull_ms(0), lull_sec(30)), 0);
    ck_assert_int_eq(lull_future_await(lull_executor_termination(loop), lull_forever()), 0);
    ck_assert_int_eq(lull_executor_free(loop), 0);
}

static void visit(const lull__address *address)
{
    int fd = lull__socket_connect(address);
    ck_assert_int_ge(fd, 0);
    sem_wait(&arrivals);
    lull__socket_close(fd);
}

/* Hashing would give each of up to four members a visit in this many, all but surely. */
enum { RUN = 100 };

/* Visits until a whole run has missed the members that leave. */
static void visit_until_steered(const lull__address *address, member *a, member *b)
{
    for (int missed = 0; missed < RUN;) {
        int before = a->accepted + b->accepted;
        visit(address);
        missed = a->accepted + b->accepted == before ? missed + 1 : 0;
        if (missed == 0)
            usleep(2000); /* spares the machine's ports while the steering settles */
    }
}

TEST(a_sweep_takes_every_waiting_connection)
{
    enum { WAITING = 300 };
    lull__address address = address_of("127.0.0.1:0");
    member only;
    open_member(&only, &address, false);
    for (int i = 0; i < WAITING; i++)
        await(lull__socket_connect(&address), POLLOUT);
    on_loop(start_and_leave, &only);
    ck_assert_int_eq(only.accepted, WAITING);
    stop_loop();
}

TEST(without_descriptors_clients_are_refused_and_later_served)
{
    lull__address address = address_of("127.0.0.1:0");
    member only;
    open_member(&only, &address, false);
    on_loop(start, &only);
    int clients[] = {socket(AF_INET, SOCK_STREAM, 0), socket(AF_INET, SOCK_STREAM, 0)};

    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, usual.rlim_max}), 0);
    while (dup(clients[0]) >= 0)
        continue;
    for (int i = 0; i < 2; i++) {
        char byte = 0;
        ck_assert_int_eq(connect(clients[i], &address.any, address.size), 0);
        ck_assert_int_eq(read(clients[i], &byte, 1), 0);
        sem_wait(&arrivals);
        ck_assert_int_eq(only.refused, i + 1);
    }

    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &usual), 0);
    visit(&address);
    ck_assert_int_eq(only.accepted, 1);
    on_loop(leave, &only);
    stop_loop();
}

static const struct {
    int members, leaving[2];
} groups[] = {{2, {0, 0}}, {2, {1, 1}}, {3, {0, 0}}, {3, {1, 1}},
              {3, {2, 2}}, {3, {0, 1}}, {3, {1, 2}}};

TEST_EACH(members_that_leave_steer_connections_to_one_that_stays, LULL__COUNT(groups))
{
    lull__address address = address_of("127.0.0.1:0");
    member members[3];
    for (int i = 0; i < groups[_i].members; i++)
        join(&members[i], &address);
    member *a = &members[groups[_i].leaving[0]];
    member *b = &members[groups[_i].leaving[1]];
    on_loop(steer_away, a);
    on_loop(steer_away, b);
    visit_until_steered(&address, a, b);
    for (int i = 0; i < groups[_i].members; i++)
        on_loop(leave, &members[i]);
    stop_loop();
}

TEST(a_member_that_is_alone_serves_until_a_late_successor_comes)
{
    lull__address address = address_of("127.0.0.1:0");
    member old;
    member successor;
    join(&old, &address);
    on_loop(steer_away, &old);
    for (int i = 0; i < RUN; i++) {
        visit(&address);
        usleep(2000);
    }
    ck_assert_int_eq(old.accepted, RUN);
    join(&successor, &address);
    visit_until_steered(&address, &old, &old);
    on_loop(leave, &old);
    on_loop(leave, &successor);
    stop_loop();
}

TEST(a_new_member_undoes_the_steering_of_one_that_left)
{
    lull__address address = address_of("127.0.0.1:0");
    member members[3];
    join(&members[0], &address);
    join(&members[1], &address);
    on_loop(steer_away, &members[0]);
    on_loop(leave, &members[0]);
    join(&members[2], &address);
    for (int i = 0; i < RUN; i++)
        visit(&address);
    for (int i = 1; i < 3; i++) {
        ck_assert_int_gt(members[i].accepted, 0);
        on_loop(leave, &members[i]);
    }
    stop_loop();
}

TEST(a_unix_socket_that_was_passed_on_outlives_its_first_listener)
{
    enter_scratch_folder();
    lull__address address = address_of("unix:socket");
    member old;
    member successor = {0};
    join(&old, &address);
    int inherited = dup(lull__listener_fd(old.listener));
    ck_assert_int_eq(lull__listener_new(&successor.listener, inherited), 0);
    on_loop(start, &successor);
    on_loop(leave, &old);
    visit(&address);
    ck_assert_int_eq(successor.accepted, 1);
    on_loop(leave, &successor);
    stop_loop();
}
