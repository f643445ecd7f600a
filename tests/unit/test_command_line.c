/* What is kept of a command line. */
#include "unit.h"

#include "collect/process/description.h"
#include "model/command_line.h"
#include "util/text.h"

static const char *harmless(const char *line, struct buf *out)
{
    out->length = 0;
    command_line_add_harmless(out, line);
    return buf_text(out);
}

/* A bar stands for the end of an argument. */
static const char *const cases[][2] = {
    {"", ""},
    {"/usr/sbin/cron|-f", "/usr/sbin/cron -f"},
    {"/opt/données/sauvegarde", "/opt/données/sauvegarde"},
    {"mysqldump|-uroot|-psecret|shop", "mysqldump -u -p ..."},
    {"pg_dump|postgres://ann:secret@db/shop", "pg_dump ..."},
    {"restic|--password=secret|backup|--ipv4", "restic --password --ipv4 ..."},
    {"tool|--user|ann|--password|secret|-v", "tool --user --password -v ..."},
    {"tool|--password|--Secret99", "tool --password ..."},
    {"tool|--password|my --secret words|-v", "tool --password ..."},
    {"tool|--password=my --secret", "tool ..."},
    {"tool|--|--secret", "tool -- ..."},
    {"curl|-H|Authorization: Bearer secret", "curl -H ..."},
    {"env|TOKEN=secret|tool", "env ..."},
    {"dd|if=/dev/zero|of=secret", "dd ..."},
    {"TOKEN=secret tool", "..."},
    {"redis://:secret@host", "..."},
    {"sh|/usr/local/bin/nightly-backup.sh", "sh /usr/local/bin/nightly-backup.sh"},
    {"/bin/bash|-eu|./job|secret|--full", "/bin/bash -eu ./job --full ..."},
    {"bash|-o|pipefail|job.sh|secret.sh", "bash -o job.sh ..."},
    {"/bin/sh|-c|/etc/cron.daily/dump --key secret", "/bin/sh -c /etc/cron.daily/dump ..."},
    {"bash|-c|PGPASSWORD=secret pg_dump", "bash -c ..."},
    {"bash|-lc|secret", "bash -lc ..."},
    {"bash|-s|secret", "bash -s ..."},
    {"python3.11|-u|/srv/etl.py|--token|secret", "python3.11 -u /srv/etl.py --token ..."},
    {"python3|-m|http.server|secret", "python3 -m http.server ..."},
    {"python3|-|secret.py", "python3 ..."},
    {"python3|-c|secret", "python3 -c ..."},
    {"perl|-e|secret", "perl -e ..."},
    {"node|--max-old-space-size=4096|app.js", "node --max-old-space-size app.js ..."},
    {"java|-Dpassword=secret|-jar|/srv/app.jar|secret", "java -D -jar /srv/app.jar ..."},
    {"shred|secret", "shred ..."},
    {"postgres: checkpointer", "postgres: checkpointer"},
    {"postgres: 15/main: background writer", "postgres: 15/main: background writer"},
    {"postgres: ann shop [local] ALTER ROLE secret", "postgres: ann shop ..."},
    {"worker: job token=secret", "worker: job ..."},
    {"nginx: master process /usr/sbin/nginx -g secret", "nginx: master process ..."},
};

TEST(only_what_is_known_to_be_harmless_is_kept)
{
    struct buf once = {0};
    struct buf twice = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char bytes[COMMAND_LINE_MAX];
        char line[COMMAND_LINE_MAX];
        text_copy(bytes, sizeof bytes, cases[i][0]);
        for (char *bar; (bar = strrchr(bytes, '|')) != NULL;)
            *bar = '\0';
        description_spell_command_line(bytes, strlen(cases[i][0]) + 1, false, line);
        assert_string_equal(harmless(line, &once), cases[i][1]);
        assert_string_equal(harmless(buf_text(&once), &twice), cases[i][1]);
    }
    buf_free(&once);
    buf_free(&twice);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_what_is_known_to_be_harmless_is_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
