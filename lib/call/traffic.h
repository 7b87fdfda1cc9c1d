/* A connection's bytes: between its socket and its HTTP/2 connection. */
#pragma once

#include "call/connection.h"

/* The watch's callback. */
void lull__traffic_on_io(void *arg, unsigned events);

/* Writes what is due, and goes on to the lingering close once HTTP/2 is over. */
void lull__traffic_move(lull__connection *connection);

/* The next time to call lull__traffic_tick(). */
lull__time lull__traffic_next_tick(const lull__connection *connection);
void lull__traffic_tick(lull__connection *connection, lull__time now);

/* From connection.c: closes it because of the peer or the network. */
void lull__connection_lose(lull__connection *connection, const char *why);
