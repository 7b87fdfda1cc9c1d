/* What calls know of their connections, and the connections' callbacks. */
#include <stdio.h>

#include "tests/unit/call/rig.h"

/* What one end's callback was told. */
typedef struct {
    atomic_int opens, closes;
    uint64_t id;
    char address[64], identity[64];
    sem_t event;
} record;

static record at_server, at_client;

static void on_connection(const lull_peer *peer, bool open, void *arg)
{
    record *self = arg;
    if (open && self->opens == 0) {
        self->id = peer->id;
        snprintf(self->address, sizeof self->address, "%s", peer->address);
        snprintf(self->identity, sizeof self->identity, "%s",
                 peer->n_identities ? peer->identities[0] : "");
    }
    *(open ? &self->opens : &self->closes) += 1;
    sem_post(&self->event);
}

static void rig_with(lull_server_options options, lull_tls *server_tls, lull_tls *client_tls)
{
    sem_init(&at_server.event, 0, 0);
    sem_init(&at_client.event, 0, 0);
    options.size = sizeof options;
    options.on_connection = on_connection;
    options.on_connection_arg = &at_server;
    rig_make(&options);
    rig_start(server_tls, CHANNEL_OPTIONS(.tls = client_tls, .on_connection = on_connection,
                                          .on_connection_arg = &at_client));
    lull_tls_unref(server_tls);
    lull_tls_unref(client_tls);
}

static void await(record *self, const atomic_int *counter, int count)
{
    while (*counter < count)
        sem_wait(&self->event);
}

TEST(a_connection_is_announced_once_and_its_calls_know_it)
{
    rig_with((lull_server_options){0}, NULL, NULL);
    for (int i = 0; i < 2; i++) {
        lull_call *call = dial(LULL_UNARY, NULL), *served = answer();
        succeed(served, LULL_UNARY);
        ASSERT_OUTCOME(call, LULL_OK, "");
        ck_assert(at_server.opens == 1 && at_client.opens == 1 && at_server.id != at_client.id);
        ck_assert_uint_eq(lull_call_connection_id(call), at_client.id);
        ck_assert_uint_eq(lull_call_connection_id(served), at_server.id);
        ck_assert_str_eq(lull_call_peer(call), server_address);
        ck_assert_str_eq(at_client.address, server_address);
        ck_assert_str_eq(lull_call_peer(served), at_server.address);
        ck_assert_str_ne(at_server.address, server_address);
        ck_assert_ptr_null(lull_call_peer_identity(served, 0));
    }
    ck_assert(at_server.closes == 0 && at_client.closes == 0);
    rig_down();
    ck_assert(at_server.closes == 1 && at_client.closes == 1);
}

static lull_tls *settings(int (*make)(lull_tls **, const lull_tls_options *), const char *name)
{
    char certificate[4096], key[4096];
    snprintf(certificate, sizeof certificate, CERTIFICATES "/%s.pem", name ? name : "");
    snprintf(key, sizeof key, CERTIFICATES "/%s.key", name ? name : "");
    lull_tls *tls;
    ASSERT_OK(make(&tls, LULL_OPTIONS(lull_tls_options, .ca_file = CERTIFICATES "/ca.pem",
                                      .certificate_file = name ? certificate : NULL,
                                      .key_file = name ? key : NULL)));
    return tls;
}

static void rig_with_mutual_tls(const char *server_name, const char *client_name)
{
    rig_with((lull_server_options){0}, settings(lull_tls_new_server, server_name),
             settings(lull_tls_new_client, client_name));
}

TEST(with_mutual_tls_each_end_knows_the_other)
{
    rig_with_mutual_tls("server", "client");
    lull_call *call = dial(LULL_UNARY, NULL), *served = answer();
    ck_assert_str_eq(lull_call_peer_identity(served, 0), "spiffe://test/c");
    ck_assert_str_eq(lull_call_peer_identity(served, 1), "client.test");
    ck_assert_str_eq(lull_call_peer_identity(served, 2), "10.0.0.1");
    ck_assert_ptr_null(lull_call_peer_identity(served, 3));
    ck_assert_str_eq(at_server.identity, "spiffe://test/c");
    succeed(served, LULL_UNARY);
    ASSERT_OUTCOME(call, LULL_OK, "");
    ck_assert_str_eq(lull_call_peer_identity(call, 0), "localhost");
    ck_assert_str_eq(at_client.identity, "localhost");
    rig_down();
}

static const struct {
    const char *server, *client, *cause;
} mismatches[] = {
    {"server", NULL, "requires a client certificate"},
    {"server", "stranger", "certificate"},
    {"server", "expired", "certificate"},
    {"stranger", "client", "unknown authority"},
    {"expired", "client", "expired"},
    {"nameless", "client", "not for the address"},
};

TEST_EACH(a_wrong_certificate_is_named_and_opens_no_connection, LULL__COUNT(mismatches))
{
    rig_with_mutual_tls(mismatches[_i].server, mismatches[_i].client);
    lull_call *call = dial(LULL_UNARY, NULL);
    ASSERT_OUTCOME(call, LULL_UNAVAILABLE, mismatches[_i].cause);
    ck_assert_str_eq(lull_call_peer(call), "");
    ck_assert_uint_eq(lull_call_connection_id(call), 0);
    ck_assert_int_eq(unanswered(), 0);
    rig_down();
    ck_assert_int_eq(at_server.opens + at_server.closes + at_client.opens + at_client.closes, 0);
}

TEST(an_idle_connection_is_closed_and_the_next_call_makes_another)
{
    rig_with((lull_server_options){.max_connection_idle = lull_ms(50)}, NULL, NULL);
    round_trip();
    await(&at_server, &at_server.closes, 1);
    await(&at_client, &at_client.closes, 1);
    round_trip();
    ck_assert_int_ge(at_server.opens, 2);
    rig_down();
}

TEST(a_stream_on_an_aged_connection_is_told_to_move_and_may_finish)
{
    rig_with((lull_server_options){.max_connection_age = lull_ms(100)}, NULL, NULL);
    lull_call *call = dial(LULL_BIDI_STREAMING, NULL), *served = answer();
    ck_assert_int_eq(receive(served, LULL_WAIT_OR_DRAIN), -ESHUTDOWN);
    ck_assert_int_eq(receive(call, LULL_WAIT_OR_DRAIN), -ESHUTDOWN);

    dial(LULL_UNARY, NULL);
    ck_assert_uint_ne(lull_call_connection_id(answer()), lull_call_connection_id(served));
    ASSERT_OK(lull_call_reply(served, note(1, 0)));
    expect_note(call, 1, 0);
    ASSERT_OUTCOME(call, LULL_OK, "");
    await(&at_server, &at_server.closes, 1);
    rig_down();
}
