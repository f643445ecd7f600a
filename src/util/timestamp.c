#include "util/timestamp.h"

#include <stdlib.h>
#include <time.h>

#include "util/text.h"

struct timestamp timestamp_local(int64_t ns)
{
    const time_t seconds = ns / NS_PER_S;
    struct tm parts;
    const long offset_s = localtime_r(&seconds, &parts) != NULL ? parts.tm_gmtoff : 0;
    /* RFC 3339 has no place for the seconds of an offset. */
    return (struct timestamp){ns, (int32_t)(offset_s / 60 * 60)};
}

static struct phrase spell(struct timestamp time, const char *between, bool with_date)
{
    const time_t seconds = time.ns / NS_PER_S + time.offset_s;
    struct tm t;
    struct phrase out = {""};
    if (time.ns >= NUMBERED_NS) {
        text_format(out.text, sizeof out.text, "#%d",
                    (int)((time.ns - NUMBERED_NS + NS_PER_S - 1) / NS_PER_S));
        return out;
    }
    if (!timestamp_has_clock(time)) {
        const int passed = (int)(MAX(time.ns - UNCLOCKED_NS, 0) / NS_PER_S);
        text_format(out.text, sizeof out.text, "+%02d:%02d:%02d", passed / 3600, passed / 60 % 60,
                    passed % 60);
        return out;
    }
    if (gmtime_r(&seconds, &t) == NULL)
        return out;
    if (with_date && timestamp_has_date(time))
        text_format(out.text, sizeof out.text, "%04d-%02d-%02d%s", t.tm_year + 1900, t.tm_mon + 1,
                    t.tm_mday, between);
    text_append(out.text, sizeof out.text, "%02d:%02d:%02d", t.tm_hour, t.tm_min, t.tm_sec);
    return out;
}

struct phrase timestamp_rfc3339(struct timestamp time)
{
    struct phrase out = spell(time, "T", true);
    const int32_t minutes = abs(time.offset_s) / 60;
    if (!timestamp_has_date(time))
        return out;
    text_append(out.text, sizeof out.text, ".%03d%c%02d:%02d", (int)(timestamp_ms(time) % 1000),
                time.offset_s < 0 ? '-' : '+', minutes / 60, minutes % 60);
    return out;
}

struct phrase timestamp_gstat(struct timestamp time)
{
    struct phrase out = spell(time, " ", true);
    if (timestamp_has_clock(time))
        text_append(out.text, sizeof out.text, ".%09d", (int)(time.ns % NS_PER_S));
    return out;
}

struct phrase timestamp_plain(struct timestamp time)
{
    return spell(time, " ", true);
}

struct phrase timestamp_clock(struct timestamp time)
{
    return spell(time, "", false);
}
