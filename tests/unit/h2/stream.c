#include "tests/unit/h2/pair.h"

static const size_t SIZES[] = {0, 1, 16384, 16385, LULL__KIB(256) + 1, LULL__MIB(5)};

TEST_EACH(a_request_and_its_response_arrive_whole, LULL__COUNT(SIZES))
{
    pair_join();
    probe *out = request(SIZES[_i], true), *in = &server.streams[0];
    exchange();
    ck_assert_str_eq(in->headers, ":method=POST;:scheme=http;:path=/a/b;:authority=c;");
    ck_assert(in->input_ended && in->received == SIZES[_i]);

    respond(in, SIZES[_i], true);
    exchange();
    ck_assert_str_eq(out->headers, ":status=200;grpc-status=0;");
    ck_assert(out->blocks == 2 && out->received == SIZES[_i]);
    assert_ended(in, LULL__H2_ENDED);
    assert_ended(out, LULL__H2_ENDED);
    ck_assert_uint_eq(count_frames(&server, NGHTTP2_RST_STREAM), 0);
    pair_free();
}
END_TEST

TEST(the_window_is_what_the_peer_may_still_send)
{
    pair_join();
    probe *out = request(0, false), *in = &server.streams[0];
    exchange();
    in->hoards = true;
    size_t window = lull__h2_stream_window(&in->stream);
    send_more(out, 1000, false);
    exchange();
    ck_assert_uint_eq(lull__h2_stream_window(&in->stream), window - 1000);
    send_more(out, window, false);
    exchange();
    ck_assert_uint_eq(in->received, window);
    ck_assert_uint_eq(lull__h2_stream_window(&in->stream), 0);
    pair_free();
}
END_TEST

TEST(a_stream_that_ran_dry_goes_on_when_pushed)
{
    pair_join();
    probe *out = request(0, false), *in = &server.streams[0];
    exchange();
    respond(in, 0, false);
    for (size_t i = 1; i <= 3; i++) {
        exchange();
        send_more(out, 100, false);
        send_more(in, 7, false);
        exchange();
        ck_assert(in->received == 100 * i && out->received == 7 * i);
    }
    send_more(out, 0, true);
    exchange();
    ck_assert(in->input_ended && !out->input_ended);
    send_more(in, 0, true);
    exchange();
    assert_ended(out, LULL__H2_ENDED);
    pair_free();
}
END_TEST

/* RFC 9113 section 8.1. */
TEST(an_early_response_stops_the_request_without_an_error)
{
    pair_join();
    probe *out = request(10, false);
    exchange();
    lull__h2_header status = {":status", "415", 7, 3, LULL__H2_COPY};
    ck_assert_int_eq(lull__h2_stream_finish(&server.streams[0].stream, &status, 1), 0);
    exchange();
    ck_assert_str_eq(out->headers, ":status=415;");
    ck_assert_uint_eq(last_frame(&server, NGHTTP2_RST_STREAM)->words[0], NGHTTP2_NO_ERROR);
    assert_ended(out, LULL__H2_ENDED);
    assert_ended(&server.streams[0], LULL__H2_ENDED);
    pair_free();
}
END_TEST

TEST(a_reader_that_gives_no_credit_stops_only_its_own_stream)
{
    pair_join();
    probe *in = open_call(), *out = &client.streams[0];
    out->hoards = true;
    respond(in, LULL__MIB(3), true);
    respond(open_call(), 10, true);
    exchange();
    ck_assert_uint_eq(out->received, LULL__MIB(1));
    assert_ended(&client.streams[1], LULL__H2_ENDED);

    lull__h2_stream_credit(&out->stream, LULL__MIB(1), false);
    exchange();
    ck_assert_uint_eq(out->received, LULL__MIB(2));
    pair_free();
}
END_TEST

TEST(the_window_of_a_reader_that_keeps_up_grows_to_a_limit)
{
    pair_join();
    probe *in = open_call(), *out = &client.streams[0];
    respond(in, LULL__MIB(12), false);
    exchange();
    out->hoards = true;
    send_more(in, LULL__MIB(17), false);
    exchange();
    ck_assert_uint_gt(out->received, LULL__MIB(12 + 8));
    ck_assert_uint_le(out->received, LULL__MIB(12 + 16));
    pair_free();
}
END_TEST

TEST_EACH(a_reset_tells_only_the_peer, 2)
{
    pair_join();
    probe *in = open_call(), *out = &client.streams[0];
    probe *resetter = _i ? in : out, *other = _i ? out : in;
    respond(in, LULL__MIB(3), true);
    carry(&server, &client);
    lull__h2_stream_reset(&resetter->stream, LULL__H2_CANCEL);
    exchange();
    ck_assert(!resetter->closed && !out->input_ended);
    assert_ended(other, LULL__H2_RESET);
    ck_assert_uint_eq(other->error, LULL__H2_CANCEL);
    open_call();
    pair_free();
}
END_TEST

TEST(a_request_that_is_reset_before_it_is_sent_never_leaves)
{
    pair_join();
    probe *out = request(10, true);
    lull__h2_stream_reset(&out->stream, LULL__H2_CANCEL);
    exchange();
    ck_assert(!out->closed && server.n_streams == 0);
    open_call();
    pair_free();
}
END_TEST

TEST(a_refused_stream_can_be_sent_again_from_its_start)
{
    pair_join();
    server.refuses = true;
    probe *out = request(LULL__KIB(100), false);
    out->stream.keeps_sent = true;
    send_more(out, LULL__MIB(2), true);
    exchange();
    assert_ended(out, LULL__H2_UNSEEN);

    server.refuses = false;
    lull__h2_stream_rewind(&out->stream);
    request_again(out);
    exchange();
    ck_assert(server.streams[0].input_ended && server.streams[0].received == out->queued);
    pair_free();
}
END_TEST

TEST(a_lost_connection_tells_unwritten_requests_from_the_rest)
{
    pair_join();
    probe *written = request(10, true);
    carry(&client, NULL);
    probe *buffered = request(10, true);
    lull__h2_send(client.h2, now);
    probe *queued = request(10, true);
    pair_free();
    assert_ended(written, LULL__H2_LOST);
    assert_ended(buffered, LULL__H2_UNSEEN);
    assert_ended(queued, LULL__H2_UNSEEN);
}
END_TEST

TEST(a_client_has_room_for_as_many_streams_as_the_server_allows)
{
    server.settings.max_streams = 2;
    pair_join();
    probe *first = open_call();
    open_call();
    ck_assert(!lull__h2_has_room(client.h2));
    respond(first, 1, true);
    exchange();
    ck_assert(lull__h2_has_room(client.h2));
    pair_free();
}
END_TEST
