-- The sum of the distances from node 1, in a graph given as lines of "from to length".
local edges = {}
for line in io.lines(arg[1]) do
  local from, to, length = line:match("(%d+) (%d+) (%d+)")
  edges[from] = edges[from] or {}
  table.insert(edges[from], { to = to, length = tonumber(length) })
end

local waiting, settled, distance, farthest, sum = { [0] = { "1" } }, {}, 0, 0, 0
while distance <= farthest do
  for _, node in ipairs(waiting[distance] or {}) do
    if not settled[node] then
      settled[node], sum = true, sum + distance
      for _, edge in ipairs(edges[node] or {}) do
        local reach = distance + edge.length
        waiting[reach] = waiting[reach] or {}
        table.insert(waiting[reach], edge.to)
        farthest = math.max(farthest, reach)
      end
    end
  end
  waiting[distance], distance = nil, distance + 1
end
print(sum)
