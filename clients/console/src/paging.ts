/** The API's lists, a page at a time. */

import { useInfiniteQuery } from "@tanstack/preact-query";
import type { Arguments, ItemOf, ListPath } from "cellwright";
import { useMemo } from "preact/hooks";

import { api } from "./account";
import { type Pages, queries, type Refreshing, useQueryOptions } from "./loading";

const PAGE_SIZE = 50;

export function usePages<P extends ListPath>(
  path: P,
  args?: Arguments<"get", P>,
  { size = PAGE_SIZE, ...refreshing }: Refreshing & { size?: number } = {},
): Pages<ItemOf<P>> {
  const read = async (cursor?: string): Promise<{ data: ItemOf<P>[]; next_cursor: string | null }> => {
    const query = { ...(args?.query as object), limit: size, cursor };
    return (await api.send("get", path, { ...args, query })).json();
  };
  const { data, error, hasNextPage, fetchNextPage } = useInfiniteQuery(
    {
      ...useQueryOptions([path, args], refreshing),
      queryFn: ({ pageParam }) => read(pageParam),
      initialPageParam: undefined as string | undefined,
      getNextPageParam: (page) => page.next_cursor,
    },
    queries,
  );
  const items = useMemo(() => data?.pages.flatMap((page) => page.data), [data]);
  return { data: items, error: error ?? undefined, more: hasNextPage ? () => void fetchNextPage() : undefined };
}
