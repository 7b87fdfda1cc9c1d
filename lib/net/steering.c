/* Keeps new connections away from a socket that is about to leave its SO_REUSEPORT group. */
#include "net/steering.h"

#include "net/socket.h"

enum { MAX_MEMBERS = 64 };

/* Handshakes under way when the steering changed still end here, and say nothing about it. */
#define SETTLE_TIME LULL__MS(50)
/* A process that has left still steers the group, until a member undoes that. */
#define UNDO_INTERVAL LULL__SEC(30)

/* The kernel tells us neither our place in the group nor its size, and hashes when the member named
 * is past the end. So we guess, and guess again if connections still come: 1 0 2, 1 0 3, and so on.
 * One of the first two is right unless the other is leaving as well, or has yet to start. */
static int guessed_member(unsigned guess)
{
    return (int)(guess % 3 < 2 ? 1 - guess % 3 : 2 + guess / 3 % (MAX_MEMBERS - 2));
}

static int apply(lull__steering *steering)
{
    bool leaving = steering->state == LULL__PORT_LEAVING;
    steering->next_change = lull__now() + (leaving ? SETTLE_TIME : UNDO_INTERVAL);
    return lull__socket_steer(steering->fd, leaving ? guessed_member(steering->guess) : -1);
}

void lull__steering_init(lull__steering *steering, int fd)
{
    *steering = (lull__steering){.fd = fd};
    if (apply(steering) >= 0)
        steering->state = LULL__PORT_SHARED;
}

void lull__steering_leave(lull__steering *steering)
{
    if (steering->state == LULL__PORT_ALONE)
        return;
    steering->state = LULL__PORT_LEAVING;
    apply(steering);
}

void lull__steering_note_arrival(lull__steering *steering, lull__time now)
{
    if (steering->state == LULL__PORT_ALONE || now < steering->next_change)
        return;
    steering->guess += steering->state == LULL__PORT_LEAVING;
    apply(steering);
}
