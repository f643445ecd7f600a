/* The device is in use, and what was seen cannot tell whether it has more to give. */
#include "why/rules/rule.h"

#define LARGER_FACTOR 3.0

static void say_if_larger(const struct subject *subject, struct draft *draft)
{
    for (enum op op = OP_READ; op <= OP_WRITE; op++) {
        const struct usual_op *before = &subject->episode->before[op];
        const struct op_figures now = load_mean(&subject->episode->load, op);
        const double before_kib = before->kib_s / before->per_s;
        if (usual_is_known(before) && now.size_kib >= LARGER_FACTOR * before_kib &&
            now.ms > before->ms)
            draft_say(draft, ". Its %s took %s before, but have grown from %s to %s",
                      op == OP_READ ? "reads" : "writes", say_ms(before->ms).text,
                      say_bytes(1024 * before_kib).text, say_bytes(1024 * now.size_kib).text);
    }
}

bool limit_busy(const struct subject *subject, struct draft *draft)
{
    const struct load *load = &subject->episode->load;
    const struct load_shape shape = load_shape(load);
    draft_say(draft, "%s is busy with %s, at %s a request and %s in flight", subject->place,
              say_throughput(load).text, say_ms(shape.ms).text,
              say_number(load_time_s(load) / load->seconds).text);
    draft_say_main_user(draft, subject);
    say_if_larger(subject, draft);
    draft_say_layer(draft, subject);
    const bool is_untried = subject->headroom->found == HEADROOM_UNTRIED;
    draft_say(draft, ". %s",
              is_untried ? "Counters cannot tell whether it has more to give"
                         : subject->headroom->evidence);
    /* The probe adds reads, which cannot show that there is room for writes. */
    if (shape.read_share < 0.5)
        draft_advise(draft,
                     "compare this with what 'dmon probe mixed' finds there at a quiet hour");
    else if (is_untried)
        draft_advise(draft, "run 'dmon why --probe' on it under such a load");
    else
        draft_advise(draft, "compare this with what 'dmon probe' finds there at a quiet hour");
    return true;
}
