#include "ui/widgets/histogram.h"

enum { MOST_BARS = 96 };

void histogram_draw(struct area area, const struct histogram *histogram)
{
    struct histogram_bar bars[MOST_BARS];
    const size_t count = histogram_bars(histogram, bars, (size_t)MIN(area.height, MOST_BARS));
    double most = 1;
    for (size_t i = 0; i < count; i++)
        most = max_known(most, (double)bars[i].count);
    cut_top(&area, area.height - (int)count);
    for (size_t i = count; i-- > 0;) {
        struct area line = cut_top(&area, 1);
        struct phrase requests;
        format_to_fit(requests.text, (double)bars[i].count, 0, 6, 1000);
        put_format(&line, STYLE_DIM, " <%8s ", say_seconds(bars[i].to_ns / 1e9).text);
        put_format(&line, bars[i].count > 0 ? STYLE_PLAIN : STYLE_DIM, "%6s ", requests.text);
        cut_right(&line, 1);
        put_bar(line, STYLE_COOL, (double)bars[i].count / most);
    }
}
