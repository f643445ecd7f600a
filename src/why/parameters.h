/* Every number by which waits are judged, with its reason. A fault that is read from the kernel, in
 * faults/, has the few numbers of its own in its file. */
#pragma once

/* Shares of a whole. Under the first, a part is not worth a name. From the second on, it makes the
 * whole half as long again, which a user notices and a sample can tell from noise. */
#define SMALL_SHARE 0.1
#define FAIR_SHARE (1.0 / 3)

/* Less harm than this is one unlucky sample. */
#define LEAST_HARM_S 0.2
