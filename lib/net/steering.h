/* Keeps new connections away from a socket that is about to leave its SO_REUSEPORT group.
 * All of this does nothing for a socket that is in no group. */
#pragma once

#include "base/clock.h"

typedef struct {
    enum { LULL__PORT_ALONE, LULL__PORT_SHARED, LULL__PORT_LEAVING } state;
    int fd;
    unsigned guess;
    lull__time next_change;
} lull__steering;

/* For a socket that has just begun to listen. Undoes the steering of those that left before. */
void lull__steering_init(lull__steering *steering, int fd);

/* Starts to steer away, or renews that in case another member undid it. It outlasts the socket:
 * undoing it before the close would let connections in that the close then resets. */
void lull__steering_leave(lull__steering *steering);

/* Call this whenever connections have come in. */
void lull__steering_note_arrival(lull__steering *steering, lull__time now);
