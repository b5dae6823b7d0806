import * as A from "react-aria-components";
import { createRoot } from "react-dom/client";

createRoot(document.getElementById("app")).render(
  <>
    <A.TextField>
      <A.Label>Name</A.Label>
      <A.Input />
    </A.TextField>
    <A.SearchField>
      <A.Label>Search</A.Label>
      <A.Input />
      <A.Button>x</A.Button>
    </A.SearchField>
    <A.NumberField>
      <A.Label>Count</A.Label>
      <A.Group>
        <A.Button slot="decrement">-</A.Button>
        <A.Input />
      </A.Group>
    </A.NumberField>
    <A.Select>
      <A.Label>Plan</A.Label>
      <A.Button>
        <A.SelectValue />
      </A.Button>
      <A.Popover>
        <A.ListBox>
          <A.ListBoxItem>Free</A.ListBoxItem>
          <A.ListBoxItem>Paid</A.ListBoxItem>
        </A.ListBox>
      </A.Popover>
    </A.Select>
    <A.Checkbox>Agree</A.Checkbox>
    <A.Switch>Alerts</A.Switch>
    <A.Button>Save</A.Button>
    <A.RadioGroup>
      <A.Label>Size</A.Label>
      <A.Radio value="s">Small</A.Radio>
    </A.RadioGroup>
    <A.DateField>
      <A.Label>Day</A.Label>
      <A.DateInput>{(segment) => <A.DateSegment segment={segment} />}</A.DateInput>
    </A.DateField>
    <A.Calendar aria-label="Month">
      <A.Button slot="next">Next</A.Button>
      <A.CalendarGrid>{(date) => <A.CalendarCell date={date} />}</A.CalendarGrid>
    </A.Calendar>
    <A.Tabs>
      <A.TabList aria-label="Parts">
        <A.Tab id="a">One</A.Tab>
      </A.TabList>
      <A.TabPanel id="a">First</A.TabPanel>
    </A.Tabs>
    <A.ListBox aria-label="Fruit" selectionMode="single">
      <A.ListBoxItem>Pear</A.ListBoxItem>
    </A.ListBox>
  </>,
);
