#include "collect/sampler.h"

#include "collect/block/swaps.h"

bool sampler_open(struct sampler *sampler, const char *sysroot, struct error *error)
{
    *sampler = (struct sampler){0};
    if (!sysroot_open(&sampler->root, sysroot, error))
        return false;
    diskstats_open(&sampler->diskstats, &sampler->root);
    host_open(&sampler->host, &sampler->root);
    inventory_open(&sampler->inventory, &sampler->root);
    return true;
}

bool sampler_sample(struct sampler *sampler, const struct interest *interest, struct error *error)
{
    if (!diskstats_read(&sampler->diskstats, &sampler->snapshot, error))
        return false;
    sampler->snapshot.host = sampler->host.name;
    if ((interest->needs & NEED_MEMORY) != 0)
        host_read(&sampler->host, &sampler->snapshot);
    inventory_describe(&sampler->inventory, &sampler->snapshot, interest);
    if ((interest->needs & NEED_NFS) != 0)
        nfs_read(&sampler->nfs, &sampler->root, inventory_mounts(&sampler->inventory),
                 &sampler->snapshot);
    derive_frame(&sampler->deriver, &sampler->snapshot, &sampler->frame);
    if ((interest->needs & NEED_MEMORY) != 0)
        swaps_fill(&sampler->inventory, &sampler->frame);
    return true;
}

static void on_hotplug(void *inventory, int16_t events)
{
    (void)events;
    inventory_take_hotplug(inventory);
}

static void on_mounts(void *inventory, int16_t events)
{
    (void)events;
    inventory_take_mount_change(inventory);
}

void sampler_watch(struct sampler *sampler, struct poller *poller)
{
    struct inventory *inventory = &sampler->inventory;
    poller_add(poller, hotplug_fd(&inventory->hotplug), POLLIN, on_hotplug, inventory);
    poller_add(poller, inventory->mounts_watch, POLLPRI, on_mounts, inventory);
}

void sampler_close(struct sampler *sampler)
{
    frame_free(&sampler->frame);
    deriver_clear(&sampler->deriver);
    snapshot_free(&sampler->snapshot);
    nfs_free(&sampler->nfs);
    inventory_close(&sampler->inventory);
    host_close(&sampler->host);
    diskstats_close(&sampler->diskstats);
    sysroot_close(&sampler->root);
}
