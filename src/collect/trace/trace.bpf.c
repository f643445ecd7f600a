/* The tracing programs. Each one's name begins with that of its group, and each group is loaded on
 * its own, so that a kernel that lacks one hook loses only its figures. */
#include "collect/trace/cache.bpf.h"
#include "collect/trace/changes.bpf.h"
#include "collect/trace/latency.bpf.h"
#include "collect/trace/own.bpf.h"
#include "collect/trace/refusals.bpf.h"
#include "collect/trace/storage.bpf.h"
#include "collect/trace/syncs.bpf.h"

/* tp_btf programs need a licence that is compatible with the GPL. */
char licence[] SEC("license") = "Dual MIT/GPL";
