/* The classes of waits on the screen, and the graph of the threads that wait for storage. */
#pragma once

#include "ui/state/shown.h"
#include "ui/widgets/stack.h"

/* A layer for each enum wait_class. A class has the same colour and letter wherever it is drawn. */
struct stack wait_stack(void);
void wait_graph_draw(const struct shown *shown, struct area area);
