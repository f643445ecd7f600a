#!/usr/bin/env bats
# The report's page, as a browser shows it and a mouse uses it.
# shellcheck disable=SC2016 # the dollars are JavaScript's
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

# browse STEP...: sets output to the JSON that browser.js makes of page.html. The page's errors fail it.
browse() { output=$(timeout 120 node "$ROOT/tests/rig/browser.js" page.html "$@" 3>&-); }
page_of() { "$DMON" report "$@" --html page.html; }

# For each device, the shares of the width that are shaded for findings: {"sda": [FROM, TO], "sdb": null}.
SHADED='Object.fromEntries($$(".device").map(device => {
    const whole = device.querySelector(".backdrop").getBoundingClientRect();
    const band = device.querySelector("path.finding")?.getBoundingClientRect();
    return [device.querySelector("h3").innerText.trim().replace(/ the machine.*/, ""),
        band ? [band.left, band.right].map(x => (x - whole.left) / whole.width) : null]; }))'
TIP='$(".tip").innerText.replace(/\s+/g, " ")'
VIEWS='[...new Set($$(".stack svg").map(svg => svg.viewBox.baseVal.x + "+" + svg.viewBox.baseVal.width))]'
TICKS='$$("#device-0-0 .ticks span").map(tick => tick.innerText)'
ZOOM='$(".bar output").innerText'
# What reaches beyond the window, or beyond its own cell.
OVERFLOWS='($$("details").forEach(each => each.open = true), $$("html, body *:not(svg *, .ticks *)").filter(each =>
    each.getBoundingClientRect().right > document.documentElement.clientWidth + 1 || each.getBoundingClientRect().left < 0 ||
    each.matches("html, td, th, li, table") && each.scrollWidth > each.clientWidth + 1).map(each => each.outerHTML.slice(0, 80)))'

# 1,000 s from 03:00. The devices are total, sda and sdb, in that order.
two_disks() {
    make_log 1000 'sda read_kib_s=2048 write_kib_s=100 ops_s=150 op_ms=0.25 p99_ms=4 busy_pct=30 queue=1 hit_pct=99' \
        'sda@201-210 op_ms=50 p99_ms=900' 'sda@501-600 state=stalled op_ms= p99_ms= hit_pct= top=tar[7]~r=10~w=0' \
        'sdb read_kib_s=7 ops_s=3' 'total read_kib_s=2055 cached_kib=9000' "$@"
}

@test "text from the log stays text, and the page loads nothing" {
    local evil='</title></svg></script><script>window.hit=1</script><img~src=x>&amp'
    make_log 9 "<i>sda label=$evil state=stalled kib_s=1 read_kib_s=1 top=<img~src=y>[1]~r=1~w=1" \
        "total host=</title><img~src=z>" "total@5-5 note=mark:~$evil" >log.csv
    page_of log.csv
    file_has page.html "default-src 'none'"
    browse 'hover 0.5555 #device-0-1 .backdrop' "tip = $TIP" 'text = document.body.innerText' 'scripts = document.scripts.length' \
        'foreign = $$("img, i, link, iframe, [src], [href]:not([href^=\"#\"])").length'
    is '.scripts == 1 and .foreign == 0'
    is ".text | contains(\"mark: ${evil//\~/ }\") and contains(\"<i>sda stalled\") and contains(\"<img src=y>[1]\")"
    is ".tip | contains(\"mark: ${evil//\~/ }\") and contains(\"stall on <i>sda\")"
}

@test "the policy lets no other script run" {
    two_disks | page_of -
    sed -i 's/^const DAY_S = 86400;$/const DAY_S = 86401;/' page.html
    run ! timeout 120 node "$ROOT/tests/rig/browser.js" page.html 3>&-
    has "$output" 'Content Security Policy'
}

@test "a finding shades only its own device, and the machine's only the machine" {
    two_disks 'total@801-900 refault_kib_s=51200 evicted_kib_s=52000 pressure_some_pct=60' >log.csv
    is '.findings | map(.device) == ["sda", "total"]' <("$DMON" report log.csv --json)
    page_of log.csv
    browse no-scripts "shaded = $SHADED"
    is '.shaded | (.sda[0] | near(0.5; 0.01)) and (.sda[1] | near(0.6; 0.01)) and has("sdb") and .sdb == null'
    is '.shaded.total | (.[0] | near(0.8; 0.01)) and (.[1] | near(0.9; 0.01))'
}

@test "a finding stays with its disk when two disks trade names" {
    make_log 100 'sda read_kib_s=1 id=one label=first' 'sdb read_kib_s=1 id=two label=second' 'sda@11-20 state=stalled' \
        'sda@51-100 id=two label=second' 'sdb@51-100 id=one label=first' 'sda@71-80 state=stalled' | page_of -
    browse "shaded = $SHADED"
    is '.shaded | with_entries(select(.value) | .key |= split(" ")[1]) |
        (.first[1] | near(0.2; 0.05)) and (.second[0] | near(0.7; 0.02))'
}

@test "without scripts the page has its findings, who was busy, links, charts and times" {
    make_segment rec 1767322800 600 'sda read_kib_s=100 ops_s=9 busy_pct=5 op_ms=1 p99_ms=2 hit_pct=90 queue=1' \
        'sda@301-310 state=stalled' 'sdb read_kib_s=5' \
        'sdc@101-200 reads_s=100 read_kib_s=400 read_ms=9 ops_s=100 op_ms=9 avg_queue=0.9 busy_pct=90' 'total read_kib_s=105'
    page_of rec
    browse no-scripts 'text = document.body.innerText' "ticks = $TICKS" \
        'charts = Object.fromEntries($$(".device").map(d => [d.querySelector("h3 span").innerText,
            [...d.querySelectorAll("figcaption")].map(c => c.innerText.replace(/\s+/g, " "))]))' \
        'lost = $$("[href]").filter(link => !$(link.getAttribute("href"))).length' \
        'click .show' 'target = $(":target").closest(".device").querySelector("h3 span").innerText' \
        'top = $(":target").getBoundingClientRect().top'
    is '.text | contains("Busy meanwhile: tar[7] read 1000 kB.") and test("Other busy periods\\s+A\\s+\\w+ on sdc") and
        (contains("drag") | not)'
    is '.charts.sda == ["Throughput read", "Requests ops/s", "Latency p99 mean", "Busy", "Queue", "Cache hits page cache"]'
    is '.charts.sdb == ["Throughput read"] and .ticks == ["03:02", "03:04", "03:06", "03:08"]'
    is '.lost == 0 and .target == "sda" and .top > 0 and .top < 1000'
}

@test "pointing shows the time and the values, and unknown is not 0" {
    two_disks | sed 's/+00:00/+05:30/' | page_of -
    browse 'hover 0.2055 #device-0-1 .backdrop' "spike = $TIP" 'cursors = $$(".cursor:not([hidden])").length' \
        'hover 0.55 #device-0-1 .backdrop' "stall = $TIP" 'hover 0.55 #device-0-2 .backdrop' "other = $TIP" \
        'hover 0.5 h1' 'shown = $(".tip").checkVisibility()' \
        'lines = $("#device-0-1 [aria-label=Latency] .line").getAttribute("d").split("M").length - 1'
    is '.spike | test("^sda, 2026-01-02 03:03:2[3-6]") and endswith("read 2 MB/s Throughput, written 100 kB/s " +
        "Requests, ops/s 150 Latency, p99 900 ms Latency, mean 50 ms Busy 30% Queue 1 Cache hits, page cache 99%")'
    is '.stall | contains("p99 unknown Latency, mean unknown") and contains("page cache unknown") and endswith("1 stall on sda")'
    is '.other | startswith("sdb, ") and endswith("read 7 kB/s Requests, ops/s 3")'
    is '.cursors == 3 and .shown == false and .lines == 2'
}

@test "dragging zooms all charts, and the button, Escape and a double click go back" {
    two_disks | page_of -
    local top='$("#device-0-1 [data-unit=ms] .top").innerText' button='$(".bar button").checkVisibility()'
    local drag='drag 0.4 0.8 #device-0-2 .backdrop'
    browse "whole = [$VIEWS, $TICKS, $top, $button]" 'click #device-0-2 .backdrop' "clicked = [$VIEWS, $TICKS, $top, $button]" \
        "$drag" "views = $VIEWS" "zoom = $ZOOM" "ticks = $TICKS" "top = $top" "button = $button" "shaded = $SHADED" \
        'hover 0.1 #device-0-1 .backdrop' "tip = $TIP" 'drag 0.5 0.25 #device-0-0 .backdrop' "again = $ZOOM" \
        'click .bar button' "reset = [$VIEWS, $TICKS, $top, $button]" \
        "$drag" escape "escaped = [$VIEWS, $TICKS, $top, $button]" \
        "$drag" 'double-click #device-0-1 .backdrop' "doubled = [$VIEWS, $TICKS, $top, $button]"
    is '.whole[2:] == ["900 ms", false] and ([.whole, .clicked, .reset, .escaped, .doubled] | unique | length) == 1'
    is '(.views | length) == 1 and .views != .whole[0] and .button and .top == "4 ms"'
    is '(.zoom | test("03:06:(39|4[01]) to 03:13:(19|2[01])$")) and .ticks[1:3] == ["03:08", "03:09"]'
    is '.shaded.sda | (.[0] | near(0.25; 0.03)) and (.[1] | near(0.5; 0.02))'
    is '(.tip | test("03:07:(1[89]|2[01])")) and (.again | test("03:08:(1[89]|2[01]) to 03:(09:5[89]|10:0[01])$"))'
}

@test "a finding's link zooms to it, and each host zooms alone" {
    { two_disks 'total host=db1' && BEGIN=1767422800 two_disks 'total host=db2'; } | page_of -
    browse 'click #host-1 .show' 'zooms = $$(".bar output").map(each => each.innerText)' \
        'device = $(":target").closest(".device").id' 'flag = $(":target").style.left'
    is '(.zooms[0] | contains("drag")) and (.zooms[1] | test("06:53:20 to 06:58:20"))'
    is '.device == "device-1-1" and (.flag | startswith("33.3"))'
}

@test "a week's page shows one sample's spike, dip, finding and mark in their places" {
    make_log 604800 'sda read_kib_s=1000 op_ms=1 queue=1 hit_pct=99' 'sda@151200-151200 op_ms=900 hit_pct=12' \
        'sda@302400-302400 state=stalled' 'total cached_kib=9000 refault_kib_s=0' 'total@453600-453600 note=mark:~x' | page_of -
    browse "shaded = $SHADED" "ticks = $TICKS" 'hover 0.25 #device-0-1 .backdrop' "spike = $TIP" \
        'hover 0.26 #device-0-1 .backdrop' "beside = $TIP" 'hover 0.75 #device-0-1 .backdrop' "mark = $TIP" \
        'pixels = $("[aria-label=Latency] path").getBoundingClientRect().height' \
        'note = $("#marks-0").getBBox().x / $(".charts").dataset.points'
    is '.pixels > 50 and (.shaded.sda[0] | near(0.5; 0.01)) and (.note | near(0.75; 0.01)) and .ticks[0] == "Jan 3"'
    is '.spike | contains("mean 900 ms") and contains("cache 12%")'
    is '(.beside | contains("mean 1 ms") and contains("cache 99%")) and (.mark | endswith("mark: x"))'
}

@test "nothing overflows a wide or a narrow window" {
    local long width
    long=$(printf 'W%.0s' {1..60})
    PROGRAM=$long make_segment rec 1767322800 100 "$long label=$long$long state=stalled read_kib_s=999999999 write_kib_s=999999999 \
        kib_s=999999999 ops_s=9999999 reads_s=9 writes_s=9 read_ms=99999 write_ms=99999 op_ms=99999 p99_ms=99999 queue=99999 \
        busy_pct=100 hit_pct=100 asked_kib_s=9 top=${long}[4194304]~r=99999~w=99999" 'sda read_kib_s=1' 'sda@100-100 state=stalled' \
        "total host=$long cached_kib=999999999 refault_kib_s=999999 evicted_kib_s=1"
    page_of rec
    for width in 1280 1101 701 400; do
        browse "width $width" 'hover 0.5 #device-0-1 .backdrop' "over = $OVERFLOWS" 'cells = $$("thead th").length'
        is '.over == [] and .cells >= 18'
    done
}

@test "a noisy week of many devices and findings is under 2 MB, and shades the findings that it does not list" {
    awk -v OFS=, 'BEGIN { print "time,interval_s,device,type,state,read_kib_s,write_kib_s,ops_s,op_ms,p99_ms,busy_pct,queue,hit_pct"
        for (t = 1; t <= 5040; t++)
            for (d = 0; d <= 60; d++)
                print 1767322800 + 120 * t, 120, d < 60 ? "sd" d ",disk" : "total,total", d < 60 && (t + d) % 40 == 0 ? "stalled" : "ok",
                    2e6 * rand(), 2e6 * rand(), 1e5 * rand(), rand(), 2 * rand(), 100 * rand(), 9 * rand(), 100 * rand() }' >log.csv
    command time -f %M -o peak "$DMON" report log.csv --html page.html
    (($(stat -c %s page.html) < 2000000 && $(cat peak) < 32 * 1024))
    browse "shaded = $SHADED" 'listed = $$(".periods:not(.worst) li").length' 'points = +$(".charts").dataset.points' \
        'lost = $$("[href]").filter(link => !$(link.getAttribute("href"))).length'
    is '.listed == 300 and .lost == 0 and .points > 300 and (.shaded | length) == 40 and .shaded.sd39[1] > 0.98'
}

@test "the page stays under 2 MB with long texts, and with 30 hosts" {
    local i long rows=()
    long=$(printf '<%.0s' {1..1000})
    for i in {1..520}; do rows+=("sd$i label=$long state=stalled read_kib_s=$i health=failing health_detail=$long"); done
    MORE_COLUMNS=,health,health_detail make_log 3 "${rows[@]}" "total note=mark:~$long" | page_of -
    [ "$(stat -c %s page.html)" -lt 2000000 ]
    [ "$(grep -c 'more are not' page.html)" = 3 ]
    awk -v OFS=, 'BEGIN { print "time,interval_s,device,type,host,state,read_kib_s,write_kib_s,ops_s,op_ms,p99_ms,busy_pct,queue,note"
        for (t = 1; t <= 30 * 1000; t++)
            for (d = 0; d <= 3; d++)
                print 1767322800 + t, 1, d < 3 ? "sd" d ",disk," : "total,total,db" int((t - 1) / 1000), d < 3 && t % 20 == 0 ? "stalled" : "ok",
                    2e6 * rand(), 2e6 * rand(), 1e5 * rand(), rand(), 2 * rand(), 100 * rand(), 9 * rand(), d == 3 ? "mark: " t : "" }' |
        page_of -
    [ "$(grep -c '^<article' page.html)" = 30 ]
    [ "$(stat -c %s page.html)" -lt 2000000 ]
}
