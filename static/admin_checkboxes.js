// Django adds what a + has made to a drop-down, but not to a list of checkboxes. This adds it there, ticked.
window.addEventListener("load", () => {
  const dismiss = window.dismissAddRelatedObjectPopup;
  window.dismissAddRelatedObjectPopup = (popup, value, text, ...rest) => {
    const id = popup.name.replace(/__\d+$/, "");
    const list = document.querySelector(`div[id="${id}"]`);
    if (list) {
      const name = id.replace(/^id_/, "");
      const box = Object.assign(document.createElement("input"), { type: "checkbox", name, value, checked: true });
      const label = document.createElement("label");
      label.append(box, ` ${text}`);
      list.appendChild(document.createElement("div")).append(label);
    }
    dismiss(popup, value, text, ...rest);
  };
});
