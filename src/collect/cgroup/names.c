#include "collect/cgroup/names.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "collect/files/leases.h"
#include "util/io.h"
#include "util/text.h"

#define HEX "0123456789abcdef"
enum { CONTAINER_ID_LENGTH = 64, LEAST_POD_ID_LENGTH = 32, POD_ID_LENGTH = 36 };

struct cgroup_identity {
    enum { IS_OTHER, IS_CONTAINER, IS_POD } kind;
    const char *runtime;
    char id[CONTAINER_ID_LENGTH + 1];
};

static const char *last_part(const char *path)
{
    return text_or(strrchr(path, '/'), "/") + 1;
}

/* With systemd's driver it is "docker-ID.scope", and with the plain one "ID". */
static bool find_container(const char *path, struct cgroup_identity *identity)
{
    static const char *const runtimes[][2] = {
        {"docker-", "docker"}, {"libpod-", "podman"},      {"cri-containerd-", "containerd"},
        {"crio-", "cri-o"},    {"nerdctl-", "containerd"}, {"", "container"}};
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        const char *id = text_after(last_part(path), runtimes[i][0]);
        if (id == NULL || strspn(id, HEX) != CONTAINER_ID_LENGTH)
            continue;
        identity->runtime = strstr(path, "/docker/") != NULL ? "docker" : runtimes[i][1];
        text_copy(identity->id, sizeof identity->id, id);
        return true;
    }
    return false;
}

/* "kubepods-burstable-podID.slice", with underscores for the id's dashes; or "podID". */
static bool find_pod(const char *path, struct cgroup_identity *identity)
{
    const char *part = last_part(path);
    const char *dash = strstr(part, "-pod");
    const char *id = text_after(dash != NULL ? dash + 1 : part, "pod");
    const size_t length = id != NULL ? strspn(id, HEX "-_") : 0;
    if (strstr(path, "kubepods") == NULL || length < LEAST_POD_ID_LENGTH || length > POD_ID_LENGTH)
        return false;
    text_copy(identity->id, length + 1, id);
    for (char *at = identity->id; (at = strchr(at, '_')) != NULL;)
        *at = '-';
    return true;
}

static struct cgroup_identity identify(const char *path)
{
    struct cgroup_identity identity = {.kind = IS_OTHER};
    if (find_container(path, &identity))
        identity.kind = IS_CONTAINER;
    else if (find_pod(path, &identity))
        identity.kind = IS_POD;
    return identity;
}

/* systemd writes a dash within a name as \x2d. Other escapes stay, since they may be anything. */
static void unescape(const char *part, char name[CGROUP_NAME_MAX])
{
    size_t length = 0;
    for (; *part != '\0' && length + 1 < CGROUP_NAME_MAX; length++) {
        const char *rest = text_after(part, "\\x2d");
        name[length] = (char)(rest != NULL ? '-' : *part);
        part = rest != NULL ? rest : part + 1;
    }
    name[length] = '\0';
}

bool cgroup_name_by_path(const char *path, char name[CGROUP_NAME_MAX])
{
    const struct cgroup_identity identity = identify(path);
    const char *part = last_part(path);
    if (identity.kind == IS_CONTAINER)
        text_format(name, CGROUP_NAME_MAX, "%s %.12s", identity.runtime, identity.id);
    else if (identity.kind == IS_POD)
        text_format(name, CGROUP_NAME_MAX, "pod %.8s", identity.id);
    else
        unescape(text_or(text_after(part, "lxc.payload."), part), name);
    return identity.kind != IS_OTHER;
}

static void read_harmlessly(const struct sysroot *root, const char *path, struct buf *text)
{
    struct leases leases = {0};
    struct stat status;
    if (fstatat(root->fd, path, &status, 0) != 0 || !S_ISREG(status.st_mode))
        return;
    leases_refresh(&leases, 0);
    const bool is_leased = leases_cover(&leases, &status);
    leases_free(&leases);
    int fd = is_leased ? -1 : openat(root->fd, path, O_RDONLY | O_NOATIME | O_CLOEXEC);
    if (fd < 0 && !is_leased) /* only its owner may leave its time alone */
        fd = openat(root->fd, path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && !io_read_all(fd, text))
        text->length = 0;
    io_close(&fd);
}

/* The text between `opening` and the next quote, searched for from `landmark` on. Both runtimes
 * write their JSON without blanks, and allow no escape in a name. */
static bool find_in_json(const struct sysroot *root, const char *path, const char *landmark,
                         const char *opening, char name[CGROUP_NAME_MAX])
{
    struct buf text = {0};
    read_harmlessly(root, path, &text);
    const char *at = strstr(text_or(strstr(buf_text(&text), landmark), buf_text(&text)), opening);
    const char *start = at != NULL ? at + strlen(opening) : "";
    const size_t length = strcspn(start, "\"");
    if (length > 0)
        text_copy(name, MIN(length + 1, CGROUP_NAME_MAX), start);
    buf_free(&text);
    return length > 0;
}

/* The kubelet names its logs "FIRST_SECOND_THIRD" and then the ending. Gives those three. */
static bool find_log(const struct sysroot *root, const char *directory, const char *ending,
                     char parts[3][CGROUP_NAME_MAX])
{
    char stem[NAME_MAX + 1] = "";
    DIR *listing = io_open_directory(root->fd, directory);
    for (const struct dirent *entry; stem[0] == '\0' && (entry = io_next_entry(listing)) != NULL;) {
        const char *end = strstr(entry->d_name, ending);
        if (end != NULL)
            text_copy(stem, (size_t)(end - entry->d_name) + 1, entry->d_name);
    }
    io_close_directory(listing);
    const char *at = stem;
    for (size_t i = 0; i < 3; i++)
        text_next_word(&at, '_', parts[i], CGROUP_NAME_MAX);
    return parts[1][0] != '\0';
}

static bool name_container(const struct sysroot *root, const char *id, char name[CGROUP_NAME_MAX])
{
    char text[160];
    char parts[3][CGROUP_NAME_MAX];
    text_format(text, sizeof text, "-%s.log", id);
    if (find_log(root, "var/log/containers", text, parts)) {
        text_format(name, CGROUP_NAME_MAX, "%s/%s", parts[0], parts[2]);
        return true;
    }
    text_format(text, sizeof text, "var/lib/docker/containers/%s/config.v2.json", id);
    if (find_in_json(root, text, "\"LogPath\":", "\"Name\":\"/", name))
        return true;
    text_format(text, sizeof text, "\"id\":\"%s\",\"names\":[\"", id);
    return find_in_json(root, "var/lib/containers/storage/overlay-containers/containers.json", "",
                        text, name);
}

bool cgroup_name_by_files(const struct sysroot *root, const char *path, char name[CGROUP_NAME_MAX])
{
    const struct cgroup_identity identity = identify(path);
    char ending[sizeof identity.id + 1];
    char parts[3][CGROUP_NAME_MAX];
    if (identity.kind == IS_CONTAINER)
        return name_container(root, identity.id, name);
    text_format(ending, sizeof ending, "_%s", identity.id);
    if (identity.kind != IS_POD || !find_log(root, "var/log/pods", ending, parts))
        return false;
    text_format(name, CGROUP_NAME_MAX, "%s/%s", parts[0], parts[1]);
    return true;
}
