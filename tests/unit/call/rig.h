/* A server of calls.proto and a channel to it, in one process. The server's handlers only hand
 * their calls over, so that a test plays both ends from its own thread. */
#pragma once

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "base/macros.h"
#include "calls.lull.h"
#include "tests/support/unit.h"

#define SERVER_OPTIONS(...) LULL_OPTIONS(lull_server_options, __VA_ARGS__)
#define CHANNEL_OPTIONS(...) LULL_OPTIONS(lull_channel_options, __VA_ARGS__)
#define CALL_OPTIONS(...) LULL_OPTIONS(lull_call_options, __VA_ARGS__)

#define ASSERT_OK(result) ck_assert_int_eq(result, 0)
#define ASSERT_OUTCOME(call, code, text)                                                       \
    do {                                                                                       \
        ASSERT_OK(lull_call_wait(call));                                                       \
        ck_assert_msg(lull_call_code(call) == (code) && strstr(lull_call_message(call), text), \
                      "the outcome is %s: %s", lull_code_name(lull_call_code(call)),           \
                      lull_call_message(call));                                                \
    } while (0)

/* A lull_method_kind is also its method's index. */
enum { KINDS = 4 };

extern lull_server *server;
extern lull_channel *channel;
extern char server_address[32];

/* The first makes a server that is yet to start. The second starts it, and makes the channel. */
void rig_make(const lull_server_options *options);
void rig_start(lull_tls *tls, const lull_channel_options *options);
/* Both, with the defaults. */
void rig_up(void);
/* Releases every call that the rig gave out, and asserts that nothing is left open. */
void rig_down(void);

/* A handler that hands its call over. */
void hand_over(lull_call *call, void *arg);

/* The client's end of a new call, and the server's end of the next call. The rig holds both. */
lull_call *dial(lull_method_kind kind, const lull_call_options *options);
lull_call *dial_with(lull_method_kind kind, const ProtobufCMessage *request,
                     const lull_call_options *options);
lull_call *answer(void);

/* The request of the call last answered, if that is no stream. */
const Calls__Note *request(void);

/* The number of calls that were handed over and not yet answered. */
int unanswered(void);

/* Has the rig take over a reference, or drop its own now. */
lull_call *keep(lull_call *call);
void drop(lull_call *call);

/* A note with `size` zeros, lent until this thread asks for the next. */
const ProtobufCMessage *note(uint32_t number, size_t size);

/* Waits for a note, and asserts what it is. */
void expect_note(lull_call *call, uint32_t number, size_t size);

/* The result of a receive that is expected to find no note. */
int receive(lull_call *call, lull_wait wait);

/* Ends a server's call with OK, as its kind requires. */
void succeed(lull_call *served, lull_method_kind kind);

/* Makes a unary call, which the server answers. All that was sent before has then arrived. */
void round_trip(void);

/* Sends numbered notes of `size` until the peer takes no more. Returns the next number. */
uint32_t fill(lull_call *call, uint32_t first, size_t size);

/* Runs `function` on the call's loop, and waits for it. */
void on_loop(lull_call *call, lull_call_fn *function, void *arg);

/* A callback that posts the sem_t in `arg`. */
void post(lull_call *call, void *arg);
