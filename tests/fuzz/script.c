/* The other end of a whole connection. */
#include "tests/fuzz/script.h"

#include <errno.h>

#include "net/socket.h"
#include "tests/sim/network.h"

/* An action is in the low three bits of its byte, and its argument in the rest. */
enum { SEND, WAIT, ACT, TOGGLE_READING, HALF_CLOSE, RECONNECT, REPEAT };
enum { STEP_HEADER_BYTES = 3, MAX_STEPS = 200, MAX_WRITES = 1500, REPEATS_PER_UNIT = 16 };
#define DELAY LULL__MS(1)

static struct {
    lull_executor *loop;
    lull__watch *watch;
    int fd, writes;
    bool is_reading;
} far_end;

static void discard_input(void *arg, unsigned events)
{
    (void)arg, (void)events;
    ssize_t size =
        lull__socket_read(far_end.fd, lull__loop_scratch(far_end.loop), LULL__LOOP_SCRATCH_BYTES);
    if (size <= 0 && size != -EAGAIN)
        lull__watch_set(far_end.watch, 0);
}

static void set_reading(bool is_reading)
{
    far_end.is_reading = is_reading;
    if (far_end.watch)
        lull__watch_set(far_end.watch, is_reading ? LULL__READABLE : 0);
}

static void disconnect(void)
{
    lull__watch_free(far_end.watch);
    lull__socket_close(far_end.fd);
    far_end.watch = NULL;
    far_end.fd = -1;
}

static void reconnect(const script_role *role)
{
    disconnect();
    far_end.fd = role->connect();
    if (far_end.fd < 0)
        return;
    network_endpoint(far_end.fd)->wrote.skip = SIZE_MAX; /* it need not write frames */
    MUST(lull__watch_new(&far_end.watch, far_end.loop, far_end.fd, discard_input, NULL));
    set_reading(true);
}

static void send_bytes(const uint8_t *bytes, size_t size)
{
    while (size && far_end.fd >= 0 && far_end.writes++ < MAX_WRITES) {
        ssize_t taken = lull__socket_write(far_end.fd, &(struct iovec){(void *)bytes, size}, 1);
        if (taken < 0 && taken != -EAGAIN)
            return;
        bytes += LULL__MAX(taken, 0);
        size -= (size_t)LULL__MAX(taken, 0);
        world_run_until(lull__now() + 2 * DELAY);
    }
}

static void act(unsigned action, unsigned argument, const script_role *role)
{
    if (action == WAIT)
        world_run_until(lull__now() + (LULL__MS(1) << argument % 17));
    else if (action == ACT)
        role->act(argument);
    else if (action == TOGGLE_READING)
        set_reading(!far_end.is_reading);
    else if (action == HALF_CLOSE && far_end.fd >= 0)
        lull__socket_shutdown_write(far_end.fd);
    else if (action == RECONNECT)
        reconnect(role);
}

static void start_thread(void *arg, int status)
{
    (void)arg, (void)status;
}

uint8_t script_begin(lull_bytes input)
{
    uint8_t options = *(const uint8_t *)input.data;
    size_t buffer = options & 1 ? 512 : LULL__KIB(64);
    world_begin(options);
    network_begin(&(network_plan){DELAY, 0, buffer, buffer, buffer, options & 2, 0});
    far_end.fd = -1;
    far_end.writes = 0;
    MUST(lull_loop_new(&far_end.loop));
    MUST(lull_executor_submit(far_end.loop, start_thread, NULL));
    return options >> 2;
}

void script_play(lull_bytes input, const script_role *role)
{
    const uint8_t *next = (const uint8_t *)input.data + 1;
    size_t left = input.size - 1;
    reconnect(role);
    for (int step = 0; step < MAX_STEPS && left >= STEP_HEADER_BYTES; step++) {
        size_t size = LULL__MIN((size_t)next[1] | (size_t)next[2] << 8, left - STEP_HEADER_BYTES);
        unsigned action = next[0] & 7, argument = next[0] >> 3;
        act(action, argument, role);
        for (unsigned i = 0; i <= (action == REPEAT ? argument * REPEATS_PER_UNIT : 0); i++)
            send_bytes(next + STEP_HEADER_BYTES, size);
        next += STEP_HEADER_BYTES + size;
        left -= STEP_HEADER_BYTES + size;
    }
    set_reading(true);
}

void script_end(void)
{
    disconnect();
    world_retire(far_end.loop);
    network_end();
    world_end();
}
