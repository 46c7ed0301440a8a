// Search runs in a worker, which a page on a disk may not start. There, a hidden frame does the work.
if (location.protocol === "file:") {
  window.Worker = function (url) {
    const { port1: page, port2: worker } = new MessageChannel();
    const frame = Object.assign(document.createElement("iframe"), { hidden: true });
    frame.srcdoc = `<script src="${new URL(url, location).href}"></script>`;
    frame.onload = () => {
      const scope = frame.contentWindow;
      scope.postMessage = (data) => worker.postMessage(data);
      worker.onmessage = ({ data }) => scope.dispatchEvent(new MessageEvent("message", { data }));
    };
    document.body.append(frame);
    page.start();
    return page;
  };
}
