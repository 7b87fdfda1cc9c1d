/* The other end of a whole connection, on the simulated network, doing what a fuzzer's input says.
 *
 * The first byte of the input picks options. Each step that follows is an action, a length in two
 * bytes, low one first, and that many bytes to send after the action. */
#pragma once

#include "tests/sim/world.h"

typedef struct {
    int (*connect)(void); /* a connected socket, or a negative number */
    void (*act)(unsigned what);
} script_role;

/* Begins the world, and returns the options. `input` must not be empty. */
uint8_t script_begin(lull_bytes input);

/* Plays the steps. Then the connection is read from, and stays open, until script_end(). */
void script_play(lull_bytes input, const script_role *role);

/* After lull has closed its sockets. Fails if anything leaked. */
void script_end(void);
