#include "ui/term/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

#include "ui/term/escapes.h"
#include "util/bundle.h"
#include "util/charset.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/nonblocking_writer.h"
#include "util/text.h"

#define LEAVE_PATIENCE_NS (200 * NS_PER_MS)
enum { ESCAPE_DELAY_MS = 25, MOST_CELLS = 2000 };

static struct {
    SCREEN *screen;
    FILE *spool, *input;
    struct nonblocking_writer writer;
    struct termios shell_modes;
    char leave_text[512]; /* what undoes curses, ready for a signal handler */
    size_t leave_length;
    volatile sig_atomic_t taken;
} terminal;

static bool collect_spool(struct buf *into)
{
    const int fd = fileno(terminal.spool);
    const off_t length = fflush(terminal.spool) == 0 ? lseek(fd, 0, SEEK_CUR) : -1;
    if (length <= 0)
        return length == 0;
    const ssize_t got = pread(fd, buf_room(into, (size_t)length), (size_t)length, 0);
    into->length += (size_t)MAX(got, 0);
    return got == length && lseek(fd, 0, SEEK_SET) == 0;
}

bool terminal_send(void)
{
    return collect_spool(&terminal.writer.pending) && nonblocking_writer_push(&terminal.writer);
}

/* It is a signal handler's too. If a call fails here, the terminal is gone. */
static void restore_at_once(void)
{
    if (terminal.taken && tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.shell_modes) == 0)
        (void)io_write_all(terminal.writer.fd, terminal.leave_text, terminal.leave_length);
    terminal.taken = false;
}

static void restore_and_crash(int signal_number)
{
    restore_at_once();
    (void)raise(signal_number);
}

static bool guard_against_crashes(void)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
    const struct sigaction action = {.sa_handler = restore_and_crash, .sa_flags = SA_RESETHAND};
    bool guarded = atexit(restore_at_once) == 0;
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        guarded &= sigaction(crashes[i], &action, NULL) == 0;
    return guarded;
}

static bool take_modes(void)
{
    struct termios modes = terminal.shell_modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ECHONL);
    modes.c_iflag &= ~(tcflag_t)(ICRNL | INLCR | IGNCR | ISTRIP);
    modes.c_oflag &= ~(tcflag_t)ONLCR; /* curses moves down with a newline */
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    terminal.taken = tcsetattr(STDOUT_FILENO, TCSANOW, &modes) == 0;
    return terminal.taken;
}

static bool open_streams(void)
{
    /* In `dmon replay -` stdin is the log, and the keys come from the terminal itself. */
    int input = isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                     : open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (input < 0)
        input = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    const int spool = memfd_create("screen", MFD_CLOEXEC);
    terminal.input = input >= 0 ? fdopen(input, "r") : NULL;
    terminal.spool = spool >= 0 ? fdopen(spool, "w") : NULL;
    return terminal.input != NULL && terminal.spool != NULL &&
           nonblocking_writer_open(&terminal.writer, STDOUT_FILENO) &&
           tcgetattr(STDOUT_FILENO, &terminal.shell_modes) == 0;
}

/* Has curses end once into the spool, to learn what it would send. */
static void record_leave_text(void)
{
    struct buf text = {0};
    refresh();
    if (collect_spool(&terminal.writer.pending)) {
        endwin();
        terminal.writer.pending.length = 0;
    }
    if (collect_spool(&text)) {
        buf_add_text(&text, PASTE_MARKS_OFF);
        terminal.leave_length = MIN(text.length, sizeof terminal.leave_text);
        memcpy(terminal.leave_text, buf_text(&text), terminal.leave_length);
    }
    buf_free(&text);
}

static void resume_curses(void)
{
    clearok(curscr, TRUE);
    refresh();
    keypad(stdscr, FALSE);
    keypad(stdscr, TRUE);
    buf_add_text(&terminal.writer.pending, PASTE_MARKS_ON);
}

static bool start_curses(void)
{
    terminal.screen = newterm(NULL, terminal.spool, terminal.input);
    return terminal.screen != NULL;
}

bool terminal_open(struct error *error)
{
    (void)charset_use();
    if (!open_streams() || !guard_against_crashes())
        return fail_errno(error, errno, "cannot use the terminal");
    bool is_described = start_curses();
    if (!is_described)
        is_described = bundle_try("TERMINFO", "terminfo", start_curses);
    const char *move = is_described ? tigetstr("cup") : NULL;
    if (move == NULL)
        return fail(error, "cannot draw on a terminal of type '%s'; set TERM, or print with -B",
                    text_or(getenv("TERM"), ""));
    /* Each of these is an offer that a terminal may decline. */
    noecho();
    /* Finding no terminal behind its output, curses would cut each key to 7 bits. */
    meta(stdscr, TRUE);
    nonl();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    leaveok(stdscr, TRUE);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    mouseinterval(0);
    mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    if (text_empty(getenv("NO_COLOR")) && has_colors() && start_color() == OK)
        use_default_colors();
    terminal_resize();
    record_leave_text();
    resume_curses();
    return take_modes() || fail_errno(error, errno, "cannot set the terminal's modes");
}

int terminal_input_fd(void)
{
    return fileno(terminal.input);
}

int terminal_backlog_fd(void)
{
    return terminal.writer.pending.length > 0 ? terminal.writer.fd : -1;
}

void terminal_resize(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resize_term(MIN(size.ws_row, MOST_CELLS), MIN(size.ws_col, MOST_CELLS));
    clearok(curscr, TRUE);
}

void terminal_leave(void)
{
    if (!terminal.taken)
        return;
    endwin();
    buf_add_text(&terminal.writer.pending, PASTE_MARKS_OFF);
    /* If any of this fails, the terminal is gone and needs no restoring. */
    if (collect_spool(&terminal.writer.pending))
        (void)nonblocking_writer_drain(&terminal.writer, clock_now_ns() + LEAVE_PATIENCE_NS);
    (void)tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.shell_modes);
    terminal.taken = false;
}

void terminal_return(void)
{
    if (take_modes()) {
        terminal_resize();
        resume_curses();
    }
}

void terminal_close(void)
{
    terminal_leave();
    if (terminal.screen != NULL)
        delscreen(terminal.screen);
    /* One was only read and the other is memory, so closing them can lose nothing. */
    if (terminal.spool != NULL) {
        (void)fclose(terminal.spool);
        nonblocking_writer_close(&terminal.writer);
    }
    if (terminal.input != NULL)
        (void)fclose(terminal.input);
    memset(&terminal, 0, sizeof terminal);
}
