import { useState } from "react";
import { createRoot } from "react-dom/client";

function App() {
  const [text, setText] = useState("");
  const [digits, setDigits] = useState("");
  const [day, setDay] = useState("");
  const [secret, setSecret] = useState("");
  const [size, setSize] = useState("S");
  const [people, setPeople] = useState(["Alice", "Bob", "Carol"]);
  const [opened, setOpened] = useState("");
  window.state = { text, digits, day, size, people, opened };
  return (
    <>
      <input aria-label="Text" value={text} onChange={(event) => setText(event.target.value)} />
      <input
        aria-label="Digits"
        value={digits}
        onChange={(event) => /^\d*$/.test(event.target.value) && setDigits(event.target.value)}
      />
      <input aria-label="Day" type="date" value={day} onChange={(event) => setDay(event.target.value)} />
      <input aria-label="Secret" type="password" value={secret} onChange={(event) => setSecret(event.target.value)} />
      <select aria-label="Size" value={size} onChange={(event) => setSize(event.target.value)}>
        <option>S</option>
        <option>M</option>
      </select>
      <div onClick={() => setOpened("card")}>Open the card</div>
      <ul>
        {people.map((name, index) => (
          <li key={index}>
            {name} <button onClick={() => setPeople(people.filter((other) => other !== name))}>Remove</button>
          </li>
        ))}
      </ul>
    </>
  );
}

createRoot(document.getElementById("app")).render(<App />);
