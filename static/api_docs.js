const host = document.getElementById("swagger");
const dark = matchMedia("(prefers-color-scheme: dark)");
const followScheme = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.addEventListener("change", followScheme);
followScheme();

SwaggerUIBundle({
  domNode: host,
  url: host.dataset.schema,
  deepLinking: false,
  tryItOutEnabled: true,
  defaultModelsExpandDepth: -1,
  requestInterceptor(request) {
    if (!request.headers.Authorization) request.headers["X-CSRFToken"] = host.dataset.csrf;
    return request;
  },
});
