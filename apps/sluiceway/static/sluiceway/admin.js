"use strict";
{
    const all = (selector, root = document) => Array.from(root.querySelectorAll(selector));

    // Live regions. One holds still while somebody is in the middle of using it.
    let pointerDown = false;
    addEventListener("pointerdown", () => { pointerDown = true; });
    for (const name of ["pointerup", "pointercancel"]) {
        addEventListener(name, () => setTimeout(() => { pointerDown = false; }));
    }

    function inUse(region) {
        const selection = getSelection();
        return pointerDown
            || region.querySelector("input:checked, select:focus, input:focus") !== null
            || all("select", region).some((select) => select.value !== "")
            || (!selection.isCollapsed && region.contains(selection.anchorNode));
    }

    // The control in `root` that does what the focused one of the region does.
    function heirOfFocus(region, root) {
        const purpose = (element) => [
            element.tagName,
            element.id || element.closest("details")?.id,
            ...["href", "formaction", "name"].map((name) => element.getAttribute(name)),
        ].join();
        const focused = document.activeElement;
        const alike = (within) => all(focused.localName, within).filter((each) => purpose(each) === purpose(focused));
        return alike(root)[alike(region).indexOf(focused)];
    }

    function report(state) {
        for (const lamp of all(".sw-lamp")) {
            lamp.dataset.state = state;
            lamp.textContent = {live: "Live", paused: "Paused", offline: "No connection"}[state];
        }
    }

    const isLive = (element) => element.matches?.("[data-live]");
    const shown = new WeakMap();

    addEventListener("htmx:beforeRequest", (event) => {
        const region = event.detail.elt;
        if (isLive(region) && (document.hidden || inUse(region))) {
            event.preventDefault();
            report("paused");
        }
    });
    addEventListener("htmx:sendError", () => report("offline"));
    addEventListener("htmx:responseError", () => report("offline"));

    function showEndsOfLogs() {
        for (const log of all(".sw-log")) {
            log.scrollTop = log.scrollHeight;
        }
    }

    let restore = () => {};
    addEventListener("htmx:beforeSwap", (event) => {
        const {target: region, xhr} = event.detail;
        if (xhr.status >= 400) {
            return;
        }
        if (!xhr.getResponseHeader("Sluiceway-Fragment")) {
            // A whole page came back, so the session has ended or the subject is gone.
            event.detail.shouldSwap = false;
            location.reload();
        } else if (isLive(region)) {
            report("live");
            if (inUse(region) || shown.get(region) === xhr.response) {
                event.detail.shouldSwap = false;
                return;
            }
            const focused = region.contains(document.activeElement) ? document.activeElement : null;
            const fresh = focused && new DOMParser().parseFromString(xhr.response, "text/html").body;
            const heir = focused && heirOfFocus(region, fresh);
            if (focused?.matches(":focus-visible") && !heir) {
                // The keyboard would be thrown back to the top of the page.
                event.detail.shouldSwap = false;
                report("paused");
                return;
            }
            const place = heir && all(heir.localName, fresh).indexOf(heir);
            shown.set(region, xhr.response);
            const kept = all("details[id], [data-scrolls], .results", region).map((element) => ({
                selector: element.id ? `#${CSS.escape(element.id)}` : ".results",
                open: element.open,
                scrollLeft: element.scrollLeft,
                scrollTop: element.scrollTop,
                // A log follows its end, unless the reader has scrolled up.
                follows: element.scrollHeight - element.scrollTop - element.clientHeight < 30,
            }));
            restore = () => {
                showEndsOfLogs();
                for (const {selector, follows, ...position} of kept) {
                    const element = region.querySelector(selector);
                    if (element && !(follows && element.matches(".sw-log"))) {
                        Object.assign(element, position);
                    }
                }
                if (heir) {
                    all(heir.localName, region)[place]?.focus({preventScroll: true});
                }
            };
        }
    });
    addEventListener("htmx:afterSwap", (event) => {
        restore();
        restore = () => {};
        // The admin's own script never drops its listeners, so fresh rows get them only when they are used.
        const table = isLive(event.target) && event.target.querySelector("#result_list:has(.action-select)");
        table?.addEventListener("click", () => window.Actions(all(".action-select", table)), {
            capture: true,
            once: true,
        });
    });

    // A form shows only the fields that belong to the kind chosen in it.
    function showFieldsOfKind(chooser) {
        for (const field of all("[data-kinds]", chooser.form)) {
            field.closest(".form-row").hidden = !field.dataset.kinds.split(" ").includes(chooser.value);
        }
        for (const fieldset of all("fieldset.module", chooser.form)) {
            fieldset.hidden = !fieldset.querySelector(".form-row:not([hidden])");
        }
    }

    addEventListener("DOMContentLoaded", () => {
        for (const chooser of all("select[data-chooses-kind]")) {
            chooser.addEventListener("change", () => showFieldsOfKind(chooser));
            showFieldsOfKind(chooser);
        }
        showEndsOfLogs();
    });
}
