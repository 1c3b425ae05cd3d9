/* Counts the bytes that this process exchanges with servers, for yardd to ask for. */
#pragma once

#include <stddef.h>

void traffic_note_sent(size_t bytes);
void traffic_note_received(size_t bytes);
/* Sends yardd both totals. */
void traffic_report(void);
