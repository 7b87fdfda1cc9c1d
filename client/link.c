/* One connection of a channel. */
#include "client/link.h"

#include <errno.h>
#include <stdlib.h>

#include "client/channel.h"

static void on_room(lull__connection *connection)
{
    lull__link *link = (lull__link *)connection;
    if (!link->backend || !lull__connection_has_room(connection))
        return;
    bool is_first = !link->is_greeted;
    link->is_greeted = true;
    if (is_first && link->channel->health_service)
        lull__health_watch(link);
    else
        lull__backend_link_usable(link->backend, is_first);
}

/* gRFC A8. Many connections may complain of the same setting, which is doubled only once. */
static void ping_less(lull__link *link)
{
    lull__time *time = &link->channel->config.h2.keepalive_time;
    lull__time doubled = lull__after(link->keepalive_time, link->keepalive_time);
    if (*time >= doubled)
        return;
    *time = doubled;
    lull__log(LULL_LOG_WARNING,
              "channel to \"%s\": the server complains of too many pings; keepalive is now %g s",
              link->channel->target, lull__seconds(doubled));
}

static void on_leaving(lull__connection *connection, bool too_many_pings)
{
    lull__link *link = (lull__link *)connection;
    if (too_many_pings)
        ping_less(link);
    if (link->backend) {
        const char *why = connection->h2 ? lull__h2_failure(connection->h2) : NULL;
        lull__backend_link_ended(link->backend, why ? why : "the server sent GOAWAY");
    }
}

static void on_closed(lull__connection *connection)
{
    lull__link *link = (lull__link *)connection;
    lull_channel *channel = link->channel;
    if (link->backend)
        lull__backend_link_ended(link->backend, lull__connection_failure(connection));
    lull__list_remove(&link->in_channel);
    free(link);
    lull__channel_part_gone(channel);
}

const lull__connection_events lull__link_events = {
    .has_room = on_room, .leaving = on_leaving, .closed = on_closed};

int lull__link_open(lull__link **ret, lull__backend *backend)
{
    lull_channel *channel = backend->channel;
    lull__link *link = calloc(1, sizeof *link);
    if (!link)
        return -ENOMEM;
    link->channel = channel;
    link->backend = backend;
    link->keepalive_time = channel->config.h2.keepalive_time;
    lull__health_init(&link->health, channel->loop);
    int r = lull__connection_connect(&link->connection, &channel->config, channel->loop,
                                     &backend->address, channel->tls);
    if (r < 0) {
        free(link);
        return r;
    }
    link->id = ++channel->links_opened;
    lull__list_append(&channel->links, &link->in_channel);
    *ret = link;
    return 0;
}

void lull__link_retire(lull__link *link)
{
    link->backend = NULL;
    lull__health_stop(&link->health);
    if (link->connection.state == LULL__CONNECTION_OPEN && link->connection.is_ready)
        lull__connection_leave(&link->connection, lull__loop_now(link->channel->loop));
    else if (!link->connection.is_ready)
        lull__connection_close(&link->connection, "it is no longer needed");
}

void lull__links_close(lull_channel *channel, const char *why)
{
    LULL__LIST_FOREACH (node, &channel->links)
        lull__connection_close(&LULL__CONTAINER(node, lull__link, in_channel)->connection, why);
}
