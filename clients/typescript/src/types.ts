/** Names for the parts of the generated schema. */

import type { components, paths } from "./schema.js";

export type Schemas = components["schemas"];
export type Method = "get" | "post" | "put" | "patch" | "delete";
export type PathOf<M extends Method> = {
  [P in keyof paths]: paths[P][M] extends { responses: object } ? P : never;
}[keyof paths];

type Call<M extends Method, P> = P extends keyof paths ? paths[P][M] : never;
type Json<T> = T extends { content: { "application/json": infer J } } ? J : undefined;
type Responses<C> = C extends { responses: infer R } ? R[keyof R & (200 | 201 | 202 | 204)] : never;
type PathNames<P> = P extends `${string}{${infer Name}}${infer Rest}` ? Name | PathNames<Rest> : never;

export type Reply<M extends Method, P> = Json<Responses<Call<M, P>>>;
export type Query<M extends Method, P> =
  Call<M, P> extends { parameters: { query?: infer Q } } ? NonNullable<Q> : never;
export type Body<M extends Method, P> = Call<M, P> extends { requestBody?: infer B } ? Json<NonNullable<B>> : never;

export interface Extras {
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Each `{name}` in the path is an argument of that name. */
export type Arguments<M extends Method, P> = Record<PathNames<P>, string | number> &
  Extras & { query?: Query<M, P> & Record<`metadata.${string}`, string | number | boolean>; body?: Body<M, P> };
export type MaybeArguments<M extends Method, P> = [PathNames<P>] extends [never]
  ? [Arguments<M, P>?]
  : [Arguments<M, P>];

export type ItemOf<P> = Reply<"get", P> extends { data: (infer Item)[] } ? Item : never;
export type ListPath = { [P in PathOf<"get">]: [ItemOf<P>] extends [never] ? never : P }[PathOf<"get">];

type Tagged<T> = T extends { type?: infer Name } ? T & { type: NonNullable<Name> } : never;

export type SessionOptions = Schemas["SessionOptions"];
export type ScrapeOptions = Omit<Schemas["ScrapeOptions"], "url">;
export type SessionInfo = Schemas["Session"];
export type Action = Tagged<Schemas["Batch"]["actions"][number]>;
export type StepOptions = Omit<Schemas["Batch"], "actions">;
export type Step = Schemas["Step"];
export type SessionEvent = Schemas["Event"];
