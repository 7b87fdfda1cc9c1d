/* What the handlers of both styles do. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "handlers.h"

#define MAX_RESULT_BYTES (16 << 20)

static int ledger = -1;

int ledger_open(const char *path)
{
    ledger = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (ledger >= 0)
        return 0;
    perror(path);
    return -EIO;
}

void ledger_append(lull_call *call)
{
    const char *id = lull_call_get_meta(call, LULL_HEADERS, "lull-drill-id", 0, NULL);

    if (id && dprintf(ledger, "%s\n", id) < 0)
        abort();
}

bool gate_is_open(void)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};

    return poll(&input, 1, 0) > 0;
}

void sleep_ms(uint32_t count)
{
    poll(NULL, 0, (int)count);
}

void work(const job *request)
{
    while (request->gated && !gate_is_open())
        sleep_ms(GATE_POLL_MS);
    sleep_ms(request->work_ms);
}

result make_result(const job *request, uint32_t sequence)
{
    static uint8_t zeros[MAX_RESULT_BYTES];
    result made = DRAIN__V1__RESULT__INIT;

    made.sequence = sequence;
    made.payload.data = zeros;
    made.payload.len = request->result_bytes < sizeof zeros ? request->result_bytes : sizeof zeros;
    return made;
}

void pass_on(lull_call *call, lull_call *forwarded)
{
    if (lull_call_code(forwarded) == LULL_OK)
        lull_call_reply(call, lull_call_response(forwarded));
    else
        lull_call_finish(call, lull_call_code(forwarded), "%s", lull_call_message(forwarded));
}
