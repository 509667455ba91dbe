/** A connection to another machine, and the reports there. */

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { ReactNode } from "react";

import { usePost } from "../../api/change";
import { queryOptions } from "../../api/client";
import type { Connection, Remote } from "../../api/generated/ssh";
import { useText } from "../../state/address";
import { useCatalog } from "../../state/shared";
import { Select } from "../../ui/controls";
import { Section } from "../../ui/layout";
import { Problem } from "../../ui/states";
import { RemoteReports } from "./RemoteReports";
import styles from "./Reports.module.css";

type Fields = Record<keyof Remote | "name", string>;

const FIELDS: [keyof Fields, string, string][] = [
  ["host", "Host", "Name, address or alias"],
  ["path", "Path", "tt-metal/generated"],
  ["user", "User", "From your SSH config"],
  ["port", "Port", "From your SSH config, or 22"],
  ["identity", "Identity file", "From your config or agent"],
  ["ssh_config", "SSH config", "~/.ssh/config"],
  ["name", "Save as", "The host's name"],
];

function fieldsOf(saved?: Connection): Fields {
  const known = { ...saved?.remote, name: saved?.name };
  return Object.fromEntries(FIELDS.map(([key]) => [key, String(known[key] ?? "")])) as Fields;
}

function remoteOf({ host, path, user, port, identity, ssh_config }: Fields): Remote {
  const at = host.lastIndexOf("@");
  return {
    host: host.slice(at + 1).trim(),
    user: user.trim() || host.slice(0, Math.max(0, at)).trim() || null,
    port: port ? Number(port) : null,
    path,
    identity: identity || null,
    ssh_config: ssh_config || null,
  };
}

export function RemotePanel({ disabled }: { disabled: boolean }): ReactNode {
  const enabled = useCatalog().data?.store.problem === null;
  const query = useQuery({ ...queryOptions("ssh/connections", {}), staleTime: 0, enabled });
  const [name, setName] = useText("connection");
  const connections = query.data ?? [];
  const saved = connections.find((connection) => connection.name === name);
  const choices = connections.map((connection) => connection.name);
  const reload = async () => void (await query.refetch());
  return (
    <Section
      title="From another machine"
      note={
        choices.length > 0 && (
          <Select
            label="Saved connection"
            value={saved?.name ?? ""}
            choices={[["", "New connection"], ...choices]}
            onChange={setName}
          />
        )
      }
    >
      {query.error && <Problem error={query.error} />}
      <Form key={saved?.name} {...{ saved, disabled, reload }} onChoose={setName} />
    </Section>
  );
}

interface FormProps {
  saved?: Connection;
  disabled: boolean;
  reload: () => Promise<void>;
  onChoose: (name: string | null) => void;
}

function Form({ saved, disabled, reload, onChoose }: FormProps): ReactNode {
  const [fields, setFields] = useState(fieldsOf(saved));
  const [test, list] = [usePost("ssh/test"), usePost("ssh/list")];
  const [save, forget] = [usePost("ssh/save", reload), usePost("ssh/forget", reload)];
  const requests = [test, list, save, forget];
  const error = requests.find((request) => request.error)?.error;
  const remote = remoteOf(fields);
  const name = fields.name.trim() || remote.host;
  const reset = () => requests.forEach((request) => request.reset());
  const actions: Record<string, () => void> = {
    list: () => list.mutate(remote),
    test: () => test.mutate(remote),
    save: () => save.mutate({ name, remote }, { onSuccess: () => onChoose(name) }),
  };
  return (
    <>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          reset();
          actions[event.nativeEvent.submitter?.getAttribute("value") ?? "list"]?.();
        }}
      >
        <fieldset className={styles.fields} disabled={disabled}>
          {FIELDS.map(([key, label, placeholder]) => (
            <label key={key}>
              <span className="quiet">{label}</span>
              <input
                {...(key === "port" && { type: "number", min: 1, max: 65535 })}
                required={key === "host" || key === "path"}
                spellCheck={false}
                placeholder={placeholder}
                value={fields[key]}
                onChange={({ target }) => setFields({ ...fields, [key]: target.value })}
              />
            </label>
          ))}
          <div className={styles.buttons}>
            <button value="list" className="primary">
              List reports
            </button>
            <button value="test">Test</button>
            <button value="save">Save</button>
            {saved && (
              <button type="button" onClick={() => forget.mutate({ name: saved.name })}>
                Forget
              </button>
            )}
          </div>
        </fieldset>
      </form>
      {error && <Problem error={error} />}
      <p role="status" className={test.isSuccess || save.isSuccess ? "good" : "quiet"}>
        {(test.isPending || list.isPending) && "Connecting…"}
        {test.isSuccess && `Logged in to ${test.variables.host}, and the path can be read.`}
        {save.isSuccess && "Saved."}
        {requests.every((request) => request.isIdle) &&
          "This runs ssh on the server's machine, with its keys and known hosts."}
      </p>
      {list.data && (
        <RemoteReports
          key={list.submittedAt}
          remote={list.variables as Remote}
          listing={list.data}
        />
      )}
    </>
  );
}
