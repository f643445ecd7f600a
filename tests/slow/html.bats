#!/usr/bin/env bats
# The report's page, as a browser sees it.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

browse() {
    local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync "--user-data-dir=$WORK/browser")
    [ "$(id -u)" != 0 ] || options+=(--no-sandbox)
    timeout 120 "${CHROMIUM:-chromium}" "${options[@]}" "$@" 2>/dev/null 3>&-
}

# Sets output to the JSON of an expression, evaluated in the page. The page's own policy forbids
# scripts, so this takes a copy without it, in which a hostile one would run too.
evaluate() {
    { sed '/Content-Security-Policy/d' page.html && echo "<script>document.body.textContent = 'RESULT' +
        btoa(unescape(encodeURIComponent(JSON.stringify($1))))</script>"; } >copy.html
    output=$(browse --dump-dom "file://$WORK/copy.html" | grep -o 'RESULT[A-Za-z0-9+/=]*' | cut -c7- | base64 -d)
}

@test "text from the log stays text, and the page loads nothing" {
    local evil='</title></svg><script>window.hit=1</script><img~src=x>&amp'
    make_log 9 "<i>sda label=$evil state=stalled kib_s=1 read_kib_s=1 top=<img~src=y>[1]~r=1~w=1" \
        "total host=<img~src=z> note=mark:~$evil" >log.csv
    "$DMON" report log.csv --html page.html
    file_has page.html "default-src 'none'"
    evaluate '{hit: window.hit, text: document.body.innerText,
        foreign: document.querySelectorAll("img, i, link, iframe, [src], [href]:not(use)").length}'
    is '.hit == null and .foreign == 0'
    is ".text | contains(\"mark: ${evil//\~/ }\") and contains(\"<i>sda stalled\") and contains(\"<img src=y>[1]\")"
}

@test "a week's page is small, and shows one sample's spike, finding and mark in their places" {
    make_log 604800 'sda read_kib_s=1000 op_ms=1 queue=1' 'sda@151200-151200 op_ms=900' \
        'sda@302400-302400 state=stalled' 'total cached_kib=9000 refault_kib_s=0' 'total@453600-453600 note=mark:~x' |
        "$DMON" report - --html page.html
    [ "$(stat -c %s page.html)" -lt 2000000 ]
    evaluate '(() => {
        const line = document.querySelector("[aria-label=Latency] path"), box = line.getBBox();
        const share = x => (x - box.x) / box.width;
        let top = line.getPointAtLength(0);
        for (let at = 0; at < line.getTotalLength(); at++)
            if (line.getPointAtLength(at).y < top.y) top = line.getPointAtLength(at);
        return {pixels: line.getBoundingClientRect().height, spike: share(top.x),
            marks: [...document.querySelectorAll("#axis rect")].map(r => share(r.x.baseVal.value)),
            charts: [...document.querySelectorAll("[role=img]")].map(c => c.ariaLabel)};
    })()'
    is '.pixels > 50 and (.spike | near(0.25; 0.02))'
    is '.marks | (.[0] | near(0.5; 0.01)) and (.[1] | near(0.75; 0.01))'
    is '.charts | contains(["Throughput", "Latency", "Queue", "Cache"])'
}

@test "the page stays under 2 MB with many devices, findings and long texts" {
    local i long rows=()
    long=$(printf '<%.0s' {1..2000})
    for i in {1..520}; do rows+=("sd$i label=$long state=stalled read_kib_s=$i"); done
    make_log 3 "${rows[@]}" "total note=mark:~$long" | "$DMON" report - --html page.html
    [ "$(stat -c %s page.html)" -lt 2000000 ]
    file_has page.html 'and 220 more'
}
