import SwaggerUI from "swagger-ui-dist/swagger-ui-bundle.js";
import "swagger-ui-dist/swagger-ui.css";

const operation = {
  tags: ["pets"],
  parameters: [{ name: "id", in: "query", schema: { type: "string" } }],
  responses: { 200: { description: "OK" } },
};
const spec = {
  openapi: "3.0.0",
  info: { title: "Pets", version: "1" },
  servers: [{ url: "/a" }],
  paths: { "/pets": { get: operation, post: operation } },
};
SwaggerUI({ dom_id: "#app", spec, docExpansion: "full", filter: true, validatorUrl: null });
