const host = document.getElementById("swagger");
document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);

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
